#include "similarity/sentences/tokenizer.h"

#include <utility>

#include "base/text.h"

namespace doppio::detail {
namespace {

constexpr std::string_view kLoneMarks[] = {"...", "--", ",", ";", ":", "!", "?",
                                           "(",   ")",  "[", "]", "{", "}", "\"",
                                           "@",   "#",  "$", "%", "&", "“", "”"};
constexpr std::string_view kClitics[] = {"n't", "'s", "'m", "'d", "'ll", "'re", "'ve", "'"};

/// The length of the mark that starts the text, or 0. A number keeps its comma or colon.
size_t MarkAt(std::string_view text) {
  const bool in_number =
      text.size() > 1 && (text[0] == ',' || text[0] == ':') && text[1] >= '0' && text[1] <= '9';
  for (const std::string_view mark : kLoneMarks) {
    if (!in_number && text.starts_with(mark)) return mark.size();
  }
  return 0;
}

void AddStem(std::string_view stem, bool ends_sentence, std::vector<std::string>* pieces) {
  const bool has_period = ends_sentence && stem.size() > 1 && stem.back() == '.';
  if (has_period) stem.remove_suffix(1);
  const std::string lower = LowerCase(stem);
  size_t end = stem.size();
  for (const std::string_view clitic : kClitics) {
    if (end == stem.size() && end > clitic.size() && lower.ends_with(clitic)) end -= clitic.size();
  }
  for (const std::string_view piece : {stem.substr(0, end), stem.substr(end)}) {
    if (!piece.empty()) pieces->emplace_back(piece);
  }
  if (has_period) pieces->emplace_back(".");
}

}  // namespace

std::vector<std::string> SplitPunctuation(std::string_view word, bool ends_sentence) {
  constexpr std::string_view kCurly = "’";
  std::vector<std::string> pieces;
  std::string stem;
  while (!word.empty()) {
    const size_t mark = MarkAt(word);
    const bool is_curly = word.starts_with(kCurly);
    if (mark > 0) {
      AddStem(std::exchange(stem, ""), ends_sentence, &pieces);
      pieces.emplace_back(word.substr(0, mark));
    } else {
      stem += is_curly ? '\'' : word[0];
    }
    word.remove_prefix(mark > 0 ? mark : is_curly ? kCurly.size() : 1);
  }
  AddStem(stem, ends_sentence, &pieces);
  return pieces;
}

}  // namespace doppio::detail
