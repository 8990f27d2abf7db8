#include "io/stream/files.h"

#include <sys/stat.h>

#include "base/text.h"

namespace doppio::detail {

namespace fs = std::filesystem;

fs::path FollowLinks(fs::path path) {
  std::error_code ignored;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, ignored); ++hops) {
    if (fs::canonical(path.parent_path(), ignored).string().starts_with("/proc/")) break;
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

std::optional<FileIdentity> FileIdentity::Of(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0) {
    if (!S_ISREG(status.st_mode)) return std::nullopt;
    return FileIdentity{status.st_dev, status.st_ino, ""};
  }
  const fs::path end = FollowLinks(path);
  if (!end.has_filename() || stat((end.parent_path() / ".").c_str(), &status) != 0)
    return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino, end.filename()};
}

bool IsSameFile(const fs::path& a, const fs::path& b) {
  const std::optional<FileIdentity> identity = FileIdentity::Of(a);
  return identity && identity == FileIdentity::Of(b);
}

fs::path FindFile(const fs::path& path, const fs::path& folder) {
  std::error_code ignored;
  const bool is_here = fs::exists(path, ignored);
  if (path.is_absolute() || folder.empty()) {
    if (is_here) return path;
    Fail("the file {} does not exist", Quote(path.string()));
  }
  const bool is_there = fs::exists(folder / path, ignored);
  if (is_here && is_there && FileIdentity::Of(path) != FileIdentity::Of(folder / path)) {
    Fail(
        "{} is ambiguous: the working directory and {} have different files of that name; give its "
        "whole path, or run from another directory",
        Quote(path.string()), folder.string());
  }
  if (is_here || is_there) return is_here ? path : folder / path;
  Fail("the file {} is neither under the working directory nor under {}", Quote(path.string()),
       folder.string());
}

}  // namespace doppio::detail
