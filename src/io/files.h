#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "doppio/base/check.h"
#include "doppio/base/io-funcs.h"

namespace doppio::detail {

/// Opens in binary mode, or throws the path and the cause.
std::ifstream OpenInput(const std::filesystem::path& path);

/// Throws if it is longer than `max_bytes`.
std::string ReadWholeFile(const std::filesystem::path& path, size_t max_bytes);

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

/// Reads a file that holds one Kaldi object, binary or text.
template <class Object>
Object ReadKaldiObject(const std::filesystem::path& path) {
  std::ifstream in = OpenInput(path);
  Object object;
  WithPlace(path.string(), [&] { object.Read(in, ReadBinaryMarker(in)); });
  return object;
}

/// The contents of such a file, in binary.
template <class Object>
std::string KaldiBytes(const Object& object, bool with_marker = true) {
  std::ostringstream out;
  if (with_marker) WriteBinaryMarker(out);
  object.Write(out, /*binary=*/true);
  return std::move(out).str();
}

}  // namespace doppio::detail
