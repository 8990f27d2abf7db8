/// Splitting punctuation off words.
#pragma once

#include <string>
#include <vector>

namespace doppio::detail {

/// Parts punctuation and clitics from a word, much as the Penn Treebank does: "isn't," gives "is",
/// "n't" and ",". A period is parted only from the last word of a sentence.
std::vector<std::string> SplitPunctuation(std::string_view word, bool ends_sentence);

}  // namespace doppio::detail
