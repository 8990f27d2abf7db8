/// Decoding an utterance of any length in bounded memory.
#pragma once

#include <functional>

#include "doppio/matrix/matrix.h"
#include "nnet/decode/alphabet.h"

namespace doppio::detail {

/// An utterance of up to 36 seconds is one sentence. A longer one is cut into sentences at its
/// pauses, which the best path shows. The cuts do not depend on how the outputs arrive.
class PiecewiseDecoder {
 public:
  using DecodeSentence = std::function<std::vector<Emission>(const MatrixBase<float>& outputs)>;

  PiecewiseDecoder(int32 frames, double frames_per_second, DecodeSentence decode);

  /// Takes the next rows of log probabilities.
  void Accept(const MatrixBase<float>& outputs);
  /// Whole after the last row.
  const std::vector<Emission>& Path() const { return path_; }

 private:
  /// The length of the sentence with which these rows start.
  int32 FindCut(const MatrixBase<float>& rows, bool are_last) const;

  int32 frames_;
  int32 longest_;  ///< of a sentence
  int32 pause_;
  DecodeSentence decode_;
  Matrix<float> waiting_;
  int32 done_ = 0;
  std::vector<Emission> path_;
};

}  // namespace doppio::detail
