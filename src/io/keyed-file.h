#pragma once

#include <map>

#include "doppio/io/text-file.h"

namespace doppio::detail {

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
  /// For the end of a message, in case its commas or semicolons were meant to separate.
  std::string Advice() const {
    return entries_.empty() ? "" : SeparatorAdvice(entries_.begin()->first);
  }

 private:
  std::filesystem::path path_;
  std::string separators_;
  std::map<std::string, Entry> entries_;
};

}  // namespace doppio::detail
