/// Finding the tokens that a recogniser's outputs spell.
#pragma once

#include "doppio/matrix/matrix.h"
#include "nnet/decode/lexicon.h"

namespace doppio::detail {

// `outputs` has a row of log probabilities for each frame.

/// The most probable token of each frame, without repeats and blanks.
std::vector<Emission> BestPath(const MatrixBase<float>& outputs);

struct SearchOptions {
  int32 beam;  ///< the most hypotheses that survive a frame
  float lm_weight;
  float word_bonus;
};

/// Looks for the sentence with the largest sum of its log probability over all alignments, the
/// language model's times its weight, and the bonus for each word. Hypotheses that the model
/// cannot tell apart from there on are merged.
std::vector<Emission> BeamSearch(const MatrixBase<float>& outputs, const Lexicon& lexicon,
                                 const SearchOptions& options);

}  // namespace doppio::detail
