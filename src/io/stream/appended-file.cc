#include "io/stream/appended-file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/check.h"
#include "io/stream/output.h"

namespace doppio::detail {

namespace {

int OpenToAppend(const std::filesystem::path& path) {
  // If that is a file, opening it again would write over what is printed.
  if (path == "/dev/stdout") return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  return open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
}

}  // namespace

AppendedFile::AppendedFile(const std::filesystem::path& path)
    : path_(path), descriptor_(OpenToAppend(path)) {
  if (descriptor_ < 0) FailToWrite(errno);
}

AppendedFile::~AppendedFile() { close(descriptor_); }

AppendedFile::Lock::Lock(const AppendedFile& file) : descriptor_(file.descriptor_) {
  flock(descriptor_, LOCK_EX);
}

AppendedFile::Lock::~Lock() { flock(descriptor_, LOCK_UN); }

void AppendedFile::Append(const Lock& lock, std::string_view record) const {
  const int64 size = Size(lock);
  while (!record.empty()) {
    const int64 written = WriteQuietly(descriptor_, record.data(), record.size());
    if (written >= 0) {
      record.remove_prefix(written);
    } else {
      const int error = errno;
      if (Size(lock) > size) Truncate(lock, size);
      FailToWrite(error);
    }
  }
}

int64 AppendedFile::Size(const Lock& /*lock*/) const {
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0) FailToWrite(errno);
  return S_ISREG(status.st_mode) ? status.st_size : 0;
}

void AppendedFile::Truncate(const Lock& /*lock*/, int64 size) const {
  if (ftruncate(descriptor_, size) != 0) FailToWrite(errno);
}

void AppendedFile::FailToWrite(int error) const {
  Fail("cannot write {}: {}", path_.string(), std::strerror(error));
}

}  // namespace doppio::detail
