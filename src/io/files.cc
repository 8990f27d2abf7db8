#include "doppio/io/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "doppio/base/text.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

/// Returns errno, or 0.
int WriteAll(const fs::path& path, std::string_view contents, bool is_stream) {
  std::FILE* file = std::fopen(path.c_str(), is_stream ? "ab" : "wb");
  if (file == nullptr) return errno;
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size() &&
                       std::fflush(file) == 0 && (is_stream || fsync(fileno(file)) == 0);
  const int error = written ? 0 : errno;
  return std::fclose(file) != 0 && error == 0 ? errno : error;
}

}  // namespace

std::ifstream OpenInput(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) Fail("{}: is a directory, not a file", path.string());
  std::ifstream in(path, std::ios::binary);
  if (!in) Fail("{}: {}", path.string(), std::strerror(errno));
  return in;
}

std::string ReadWholeFile(const fs::path& path, size_t max_bytes) {
  std::ifstream in = OpenInput(path);
  std::error_code unknown;
  const auto size = fs::file_size(path, unknown);
  std::string bytes;
  for (char block[1 << 16]; in; bytes.append(block, in.gcount())) {
    in.read(block, sizeof(block));
    if (bytes.size() + in.gcount() > max_bytes || (!unknown && size > max_bytes)) {
      Fail("{}: is longer than the limit of {} bytes", path.string(), max_bytes);
    }
  }
  if (in.bad()) Fail("{}: {}", path.string(), std::strerror(errno));
  return bytes;
}

fs::path FindFile(const fs::path& path, const fs::path& folder) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) return path;
  if (path.is_absolute() || folder.empty())
    Fail("the file {} does not exist", Quote(path.string()));
  if (fs::exists(folder / path, ignored)) return folder / path;
  Fail("the file {} is neither under the working directory nor under {}", Quote(path.string()),
       folder.string());
}

StagedFile::StagedFile(const fs::path& path, std::string_view contents) : path_(path) {
  std::error_code ignored;
  // /dev/stdout may stand for a regular file that others write to as well.
  const bool is_stream =
      path == "/dev/stdout" || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored));
  if (!is_stream) temporary_ = fmt::format("{}.{}.tmp", path.string(), getpid());
  if (const int error = WriteAll(is_stream ? path_ : temporary_, contents, is_stream)) {
    Discard();
    Fail("cannot write {}: {}", path.string(), std::strerror(error));
  }
}

void StagedFile::Commit() {
  if (temporary_.empty()) return;
  std::error_code error;
  fs::rename(temporary_, path_, error);
  if (error) Fail("cannot write {}: {}", path_.string(), error.message());
  temporary_.clear();
}

void StagedFile::Discard() noexcept {
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

}  // namespace doppio::detail
