/// Finding when each token of a known transcript is said.
#pragma once

#include "doppio/matrix/matrix.h"
#include "nnet/decode/alphabet.h"

namespace doppio::detail {

/// Viterbi's search for the best path of CTC that spells the tokens. Up to about five minutes it is
/// exact. Beyond that it keeps to a band of the best states, so that its time and memory grow only
/// as the audio does.
class Aligner {
 public:
  /// Stands for whichever letter is the most probable.
  static constexpr int32 kAnyLetter = -1;

  /// Throws if the frames are too few.
  Aligner(std::vector<int32> tokens, int32 frames, int64 most_cells = int64{1} << 27);

  /// Takes the next rows of log probabilities.
  void Accept(const MatrixBase<float>& outputs);
  /// After the last row: an emission for each token.
  std::vector<Emission> Path() const;

 private:
  void Advance(const float* row, int32 classes);

  // State 2 i + 1 is token i, and the even states are the blanks around those.
  std::vector<int32> tokens_;
  std::vector<int32> needed_;  ///< for each state, the further frames that reach the end
  int32 frames_;
  int32 widest_;
  int32 low_ = 0;  ///< the state of the first score
  std::vector<double> scores_ = {0};
  std::vector<double> next_;
  std::vector<std::pair<int32, std::vector<uint8>>> moves_;  ///< each frame's `low_`, and its moves
};

}  // namespace doppio::detail
