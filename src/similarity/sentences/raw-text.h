/// Turning sentences of text into word ids.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "similarity/sentences/word-files.h"

namespace doppio::detail {

/// Sentences split at white space, before the vocabulary is known.
class DOPPIO_INTERNAL RawText {
 public:
  /// `verbatim` looks each word up as it is in NFC, and in no other way.
  explicit RawText(bool verbatim) : verbatim_(verbatim) {}

  void Add(std::string_view sentence);
  bool IsEmpty() const { return lines_.empty(); }

  /// Every spelling of a word that Ids may look up in the vocabulary.
  WordSet Spellings() const;

  /// The ids of each line's tokens, with -1 for the unknown.
  std::vector<std::vector<int32>> Ids(const KeptWords& vocabulary) &&;

 private:
  struct RawWord {
    std::string text;
    bool ends_sentence;
  };

  template <class Find>
  std::vector<int32> Resolve(const RawWord& word, Find find) const;

  bool verbatim_;
  std::vector<RawWord> words_;
  std::unordered_map<std::string, int32> known_[2];  ///< indexes into words_, by ends_sentence
  std::vector<std::vector<int32>> lines_;
};

}  // namespace doppio::detail
