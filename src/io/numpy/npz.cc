#include "io/numpy/npz.h"

#include <zip.h>

#include "base/check.h"

namespace doppio::detail {

template <class Step>
bool NpzWriter::Attempt(void* self, Step step) {
  auto* writer = static_cast<NpzWriter*>(self);
  try {
    if (!writer->failure_) step(writer->out_);
  } catch (...) {
    writer->failure_ = std::current_exception();
  }
  return !writer->failure_;
}

NpzWriter::NpzWriter(Output* out) : out_(out) {
  zlib_filefunc64_def calls{};
  calls.opaque = this;
  calls.zopen64_file = [](void* self, const void* /*name*/, int /*mode*/) { return self; };
  calls.zwrite_file = [](void* self, void* /*file*/, const void* data, uLong bytes) -> uLong {
    const auto write = [&](Output* to) { to->sputn(static_cast<const char*>(data), bytes); };
    return Attempt(self, write) ? bytes : 0;
  };
  calls.ztell64_file = [](void* self, void* /*file*/) -> ZPOS64_T {
    return static_cast<NpzWriter*>(self)->out_->Offset();
  };
  // A new archive is only ever sought in from its start.
  calls.zseek64_file = [](void* self, void* /*file*/, ZPOS64_T offset, int /*origin*/) -> long {
    return Attempt(self, [&](Output* to) { to->Seek(offset); }) ? 0 : -1;
  };
  calls.zclose_file = calls.zerror_file = [](void* /*self*/, void* /*file*/) { return 0; };
  zip_ = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &calls);
  Check(zip_ == nullptr ? ZIP_INTERNALERROR : ZIP_OK);
}

NpzWriter::~NpzWriter() {
  if (zip_ != nullptr) zipClose(zip_, nullptr);
}

void NpzWriter::Add(const std::string& name, std::string_view text) {
  Begin(name, NpyPreamble(fmt::format("|S{}", text.size()), {}), text.size());
  Append(text.data(), text.size());
}

void NpzWriter::Finish() { Check(zipClose(std::exchange(zip_, nullptr), nullptr)); }

void NpzWriter::Begin(const std::string& name, const std::string& preamble, uint64 bytes) {
  zip_fileinfo info{};
  info.tmz_date.tm_year = 1980;  // The same arrays then give the same file.
  info.tmz_date.tm_mday = 1;
  Check(zipOpenNewFileInZip64(zip_, (name + ".npy").c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                              /*method=*/0, /*level=*/0, preamble.size() + bytes >= UINT32_MAX));
  Append(preamble.data(), preamble.size());
}

void NpzWriter::Append(const void* data, size_t bytes) {
  Check(zipWriteInFileInZip(zip_, data, bytes));
}

void NpzWriter::Check(int status) const {
  if (failure_) std::rethrow_exception(failure_);
  if (status != ZIP_OK) Fail("cannot write a ZIP archive: minizip's error {}", status);
}

}  // namespace doppio::detail
