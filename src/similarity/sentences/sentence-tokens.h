/// The private data of the class Sentences.
#pragma once

#include <vector>

#include "kernels/similarity/sentences/sum-rows.h"

namespace doppio::detail {

/// What a Sentences holds.
struct SentenceTokens {
  int32 num_words = 0;
  std::vector<int64> starts = {0};
  std::vector<kernels::Token<double>> tokens;  ///< with repeats merged
  std::vector<int32> empty;                    ///< the sentences that have none
  /// If most words do not occur, those that do. Tokens then index this list.
  std::vector<int32> kept_words;
};

}  // namespace doppio::detail
