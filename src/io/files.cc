#include "doppio/io/files.h"

#include <cerrno>
#include <cstring>

#include "doppio/base/text.h"

namespace doppio::detail {

namespace fs = std::filesystem;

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

}  // namespace doppio::detail
