#include "similarity/sentences/raw-text.h"

#include <utility>

#include "base/text.h"
#include "similarity/sentences/tokenizer.h"

namespace doppio::detail {

void RawText::Add(std::string_view sentence) {
  std::string line = Normalized(sentence);
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  for (size_t at = 0; !verbatim_ && (at = line.find(kNoBreakSpace, at)) != line.npos;) {
    line.replace(at, kNoBreakSpace.size(), kNoBreakSpace.size(), ' ');
  }
  const std::vector<std::string_view> words = Split(line);
  std::vector<int32>& own = lines_.emplace_back();
  for (size_t i = 0; i < words.size(); ++i) {
    const bool ends = i + 1 == words.size() || (words[i + 1][0] >= 'A' && words[i + 1][0] <= 'Z');
    const auto [entry, is_new] = known_[ends].emplace(words[i], words_.size());
    if (is_new) words_.push_back({entry->first, ends});
    own.push_back(entry->second);
  }
}

/// Tries the word as it is, in lower case, and then in pieces.
template <class Find>
std::vector<int32> RawText::Resolve(const RawWord& word, Find find) const {
  if (word.text == "<unk>") return {-1};
  if (verbatim_) return {find(word.text)};
  const auto in_any_case = [&](const std::string& text) {
    const int32 id = find(text);
    return id >= 0 ? id : find(NormalizedLowerCase(text));
  };
  if (const int32 id = in_any_case(word.text); id >= 0) return {id};
  std::vector<int32> ids;
  for (const std::string& piece : SplitPunctuation(word.text, word.ends_sentence)) {
    ids.push_back(in_any_case(piece));
  }
  return ids;
}

WordSet RawText::Spellings() const {
  WordSet all;
  for (const RawWord& word : words_) {
    Resolve(word, [&](const std::string& spelling) { return all.insert(spelling), -1; });
  }
  return all;
}

std::vector<std::vector<int32>> RawText::Ids(const KeptWords& vocabulary) && {
  std::vector<std::vector<int32>> meanings;
  meanings.reserve(words_.size());
  for (const RawWord& word : words_) {
    meanings.push_back(Resolve(word, [&](const std::string& spelling) {
      const auto found = vocabulary.ids.find(spelling);
      return found == vocabulary.ids.end() ? -1 : found->second;
    }));
  }
  for (std::vector<int32>& line : lines_) {
    for (const int32 word : std::exchange(line, {})) {
      line.insert(line.end(), meanings[word].begin(), meanings[word].end());
    }
  }
  return std::move(lines_);
}

}  // namespace doppio::detail
