#include "doppio/io/text-file.h"

#include <algorithm>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/files.h"

namespace doppio::detail {
namespace {

constexpr size_t kMaxLineBytes = size_t{1} << 20;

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

std::string PlaceOf(const std::filesystem::path& path, int64 line) {
  return fmt::format("{}:{}", path.string(), line);
}

std::string ReadRestOfLine(std::istream& in, size_t max_bytes) {
  std::streambuf& source = *in.rdbuf();
  std::string text;
  for (int c = source.sbumpc(); c != '\n' && c != EOF; c = source.sbumpc()) {
    if (c == '\r') {
      if (source.sgetc() == '\n') source.sbumpc();
      break;
    }
    if (c == '\0') Fail("has a NUL byte, so it is binary or UTF-16; save it as UTF-8 text");
    if (text.size() == max_bytes) Fail("the line is longer than {} bytes", max_bytes);
    text += static_cast<char>(c);
  }
  return text;
}

std::optional<Line> LineReader::Next() {
  try {
    while (++number_, in_->peek() != EOF) {
      const std::string line = ReadRestOfLine(*in_, kMaxLineBytes);
      std::string_view text = line;
      if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
      text = Trim(text);
      const size_t start = comments_ == kAnyHash ? 1 : text.find_first_of(kWhitespace);
      if (!text.empty() && text.substr(0, start) != "#") return Line{number_, std::string(text)};
    }
    if (in_->bad()) Fail("reading failed");
  } catch (const std::runtime_error& error) {
    Fail("{}: {}", Place(), error.what());
  }
  return std::nullopt;
}

std::string LineReader::Place() const { return PlaceOf(name_, number_); }

std::vector<Line> ReadLines(const std::filesystem::path& path) {
  std::ifstream in = OpenInput(path);
  LineReader reader(&in, path.string());
  std::vector<Line> lines;
  while (std::optional<Line> line = reader.Next()) lines.push_back(std::move(*line));
  return lines;
}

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
