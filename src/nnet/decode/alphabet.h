/// The tokens of a recogniser: the blank, the space that ends each word, and Unicode characters.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

/// A token of a path, at the first output frame that has it.
struct Emission {
  int32 token;
  int32 frame;
};

class Alphabet {
 public:
  enum Token : int32 { kBlank, kSpace, kFirstLetter };

  /// `labels`, or if there are none those of the blank and the space; and then the further
  /// characters of the texts, in the order of Unicode.
  static std::vector<std::string> Extended(std::vector<std::string> labels,
                                           const std::vector<std::string>& texts);

  /// Throws unless they are such labels.
  static void Check(const std::vector<std::string>& labels);

  explicit Alphabet(const std::vector<std::string>& labels);

  int32 Size() const { return size_; }

  /// A character's own token, or else that of the same letter in another case.
  std::optional<int32> Find(std::string_view character) const;
  /// Nothing if a character has no token.
  std::optional<std::vector<int32>> Spell(std::string_view word) const;
  /// The letters of each word, and a space after each. All must have tokens.
  std::vector<int32> SpellText(std::string_view text) const;

 private:
  int32 size_;
  std::unordered_map<std::string, int32> tokens_;
  std::unordered_map<std::string, int32> by_lower_case_;
};

}  // namespace doppio::detail
