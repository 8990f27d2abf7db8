/// Text files as people save them: with any line ends, a byte-order mark, and blank or # lines.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

struct Line {
  int64 number;  ///< from 1
  std::string text;
};

/// Gives the lines that hold something, trimmed, one at a time.
class LineReader {
 public:
  /// With kHashKeys a line may start with a key such as #0, and a comment's # must stand alone.
  enum Comments { kAnyHash, kHashKeys };

  LineReader(std::istream* in, std::string name, Comments comments = kAnyHash)
      : in_(in), name_(std::move(name)), comments_(comments) {}

  std::optional<Line> Next();
  /// "name:number" of the last one.
  std::string Place() const;

 private:
  std::istream* in_;
  std::string name_;
  Comments comments_;
  int64 number_ = 0;
};

/// The rest of a line. Its end, of any kind, is consumed.
std::string ReadRestOfLine(std::istream& in, size_t max_bytes);

/// All that LineReader gives.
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
  /// The value, with one space between its fields.
  std::string Words(const Entry& entry) const;
  std::string Place(const Entry& entry) const { return PlaceOf(path_, entry.line); }

 private:
  std::filesystem::path path_;
  std::string separators_;
  std::map<std::string, Entry> entries_;
};

}  // namespace doppio::detail
