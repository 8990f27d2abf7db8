#include "io/stream/scratch-file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/check.h"
#include "io/stream/output.h"

namespace doppio::detail {

ScratchFile::ScratchFile(const std::filesystem::path& dir) : dir_(dir) {
  std::string name = dir / "scratch.XXXXXX";
  file_ = FileDescriptor(mkostemp(name.data(), O_CLOEXEC));
  if (file_.Number() < 0) {
    Fail("cannot make a scratch file in {}: {}", dir.string(), std::strerror(errno));
  }
  unlink(name.c_str());
}

int64 ScratchFile::AppendBytes(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const int64 done = WriteQuietly(file_.Number(), bytes.data(), std::ssize(bytes));
    if (done < 0) {
      Fail("cannot write a scratch file in {}, after {} bytes: {}", dir_.string(), size_,
           std::strerror(errno));
    }
    bytes = bytes.subspan(done);
    size_ += done;
  }
  return size_;
}

int64 ScratchFile::ReadBytes(int64 offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const int64 done =
        TEMP_FAILURE_RETRY(pread(file_.Number(), bytes.data(), bytes.size(), offset));
    if (done <= 0) {
      Fail("cannot read a scratch file in {}: {}", dir_.string(),
           done == 0 ? "it ends too early" : std::strerror(errno));
    }
    bytes = bytes.subspan(done);
    offset += done;
  }
  return offset;
}

}  // namespace doppio::detail
