#include "doppio/io/text-input.h"

#include <unistd.h>
#include <zlib.h>

#include <cstring>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/output-guard.h"
#include "doppio/io/text-file.h"

namespace doppio::detail {

TextInput::TextInput(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) Fail("{}: {}", name_, std::strerror(errno));
  OutputGuard::CheckInput(FileOrStandard(path));
  TextInput::underflow();
  if (Head().starts_with(kByteOrderMark)) gbump(kByteOrderMark.size());
}

std::string TextInput::Place() const { return PlaceOf(name_, number_); }

TextInput::int_type TextInput::underflow() {
  char* data = buffer_.data();
  const int got = gzread(file_.get(), data, buffer_.size());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) Fail("{}: {}", name_, std::strerror(errno));
  if (status != Z_OK) {
    Fail("{}: the gzip data are {}", name_, status == Z_BUF_ERROR ? "cut short" : "damaged");
  }
  setg(data, data, data + got);
  return got == 0 ? traits_type::eof() : traits_type::to_int_type(*data);
}

bool TextInput::NextLine(std::string* line) {
  if (sgetc() == traits_type::eof()) return false;
  ++number_;
  try {
    ReadRestOfLine(*this, kMaxLineBytes, line);
  } catch (const LineError& error) {
    Fail("{}: {}", Place(), error.what());
  }
  return true;
}

}  // namespace doppio::detail
