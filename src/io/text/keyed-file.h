/// The files of a data directory, whose rows are a unique key and its values.
#pragma once

#include <map>

#include "io/text/delimited.h"

namespace doppio::detail {

class KeyedFile {
 public:
  struct Entry {
    std::string key;
    std::vector<std::string> values;
    int64 line;
  };

  /// For each value, the words with which its name in a header may start or end.
  using ValueNames = std::vector<std::string_view>;

  /// wav.scp, whose one value is a file or a command.
  static KeyedFile OfRecordings(const std::filesystem::path& path);
  static KeyedFile OfSegments(const std::filesystem::path& path);
  /// utt2spk or utt2label. The one value is in NFC, with one space between its words. The keys of
  /// `utterances`, unless that is null, show which separator is meant.
  static KeyedFile OfNames(const std::filesystem::path& path, const KeyedFile* utterances);
  /// The file `text`, whose value is like a name, but may be empty and have quotes.
  static KeyedFile OfTranscripts(const std::filesystem::path& path, const KeyedFile& utterances);

  const std::filesystem::path& Path() const { return path_; }
  /// By their keys in NFC.
  const std::map<std::string, Entry>& Entries() const { return entries_; }

  /// Null if the key is absent.
  const Entry* Find(const std::string& key) const;

  std::string Location(const Entry& entry) const { return LocationOf(path_, entry.line); }

 private:
  KeyedFile(std::filesystem::path path, const ValueNames& values,
            const std::function<TableForm::Look(const Row&)>& look, bool is_free_text = false);

  std::filesystem::path path_;
  std::map<std::string, Entry> entries_;
};

}  // namespace doppio::detail
