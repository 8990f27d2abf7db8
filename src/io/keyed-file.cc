#include "doppio/io/keyed-file.h"

#include "doppio/base/check.h"
#include "doppio/base/text.h"

namespace doppio::detail {
namespace {

/// A comma may be part of a key. It separates only if every line's first word has one, and either
/// some line has no second word or all first words end in it.
bool IsSeparator(char separator, const std::vector<Line>& lines) {
  bool some_single_word = false;
  bool all_end_in_it = true;
  for (const Line& line : lines) {
    const std::string_view word =
        std::string_view(line.text).substr(0, line.text.find_first_of(kWhitespace));
    if (word.find(separator) == std::string_view::npos) return false;
    some_single_word |= word.size() == line.text.size();
    all_end_in_it &= word.back() == separator;
  }
  return some_single_word || all_end_in_it;
}

}  // namespace

KeyedFile::KeyedFile(std::filesystem::path path)
    : path_(std::move(path)), separators_(kWhitespace) {
  const std::vector<Line> lines = ReadLines(path_);
  for (const char separator : {';', ','}) {
    if (!IsSeparator(separator, lines)) continue;
    separators_ += separator;
    break;
  }
  for (const auto& [number, text] : lines) {
    const size_t last = text.find_last_not_of(separators_);
    if (last == std::string::npos) continue;  // A spreadsheet's empty row.
    const size_t key_end = text.find_first_of(separators_);
    if (key_end == 0 || key_end > last) {
      Fail("{}: expected a key and a value with a space between, but found {}",
           PlaceOf(path_, number), Quote(text));
    }
    const size_t first = text.find_first_not_of(separators_, key_end);
    const auto [where, is_new] = entries_.emplace(
        text.substr(0, key_end), Entry{text.substr(first, last + 1 - first), number});
    if (!is_new) {
      Fail("{}: {} is on line {} too", PlaceOf(path_, number), Quote(where->first),
           where->second.line);
    }
  }
}

const KeyedFile::Entry* KeyedFile::Find(const std::string& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second;
}

std::vector<std::string_view> KeyedFile::Fields(const Entry& entry) const {
  return Split(entry.value, separators_);
}

std::string KeyedFile::Words(const Entry& entry) const {
  std::string words;
  for (const std::string_view word : Fields(entry)) {
    words.append(words.empty() ? "" : " ").append(word);
  }
  return words;
}

}  // namespace doppio::detail
