/// Following links, telling whether two paths are one file, and finding a file that a list names.
#pragma once

#include <filesystem>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "base/check.h"
#include "doppio/base/io-funcs.h"

namespace doppio::detail {

/// Where a chain of links ends, even if nothing is there yet. /dev/stdout and its like end at a
/// link in /proc, which stands for an open file and not for its name.
std::filesystem::path FollowLinks(std::filesystem::path path);

/// What is equal for all paths and links to one regular file, whether or not it exists yet.
struct FileIdentity {
  /// None for a device, a pipe, a folder, or a path where no file could be made.
  static std::optional<FileIdentity> Of(const std::filesystem::path& path);

  bool Exists() const { return name.empty(); }
  auto operator<=>(const FileIdentity&) const = default;

  // Of the file; or, if it is yet to be made, of its folder, with its name in that.
  uint64 device;
  uint64 inode;
  std::string name;
};

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b);

/// Finds a file that another names, under the working directory or under `folder`. Throws if those
/// are two different files.
std::filesystem::path FindFile(const std::filesystem::path& path,
                               const std::filesystem::path& folder);

/// The contents of a file that holds one Kaldi object, in binary.
template <class Object>
std::string KaldiBytes(const Object& object, bool with_marker = true) {
  std::ostringstream out;
  if (with_marker) WriteBinaryMarker(out);
  object.Write(out, /*binary=*/true);
  return std::move(out).str();
}

}  // namespace doppio::detail
