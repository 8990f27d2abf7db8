/// Text files as people save them: with any line ends, a byte-order mark, and blank or # lines.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

struct Line {
  int64 number;  ///< from 1
  std::string text;
};

/// The lines that hold something, trimmed.
std::vector<Line> ReadLines(const std::filesystem::path& path);

/// "path:number", for messages.
std::string PlaceOf(const std::filesystem::path& path, int64 line);

/// A file whose lines are a unique key and a value, such as wav.scp. Spaces or tabs separate them;
/// so do commas or semicolons, in a file that can be read in no other way.
class KeyedFile {
 public:
  struct Entry {
    std::string value;
    int64 line;
  };

  explicit KeyedFile(std::filesystem::path path);

  const std::filesystem::path& Path() const { return path_; }
  const std::map<std::string, Entry>& Entries() const { return entries_; }

  /// Null if the key is absent.
  const Entry* Find(const std::string& key) const;

  std::vector<std::string_view> Fields(const Entry& entry) const;
  std::string Place(const Entry& entry) const { return PlaceOf(path_, entry.line); }

 private:
  std::filesystem::path path_;
  std::string separators_;
  std::map<std::string, Entry> entries_;
};

}  // namespace doppio::detail
