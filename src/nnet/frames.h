/// Passes of a net over labelled frames.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "doppio/nnet/nnet.h"

namespace doppio::detail {

/// Utterances end to end.
struct Frames {
  CuMatrix<float> features;
  std::vector<int32> starts;   ///< the first row of each utterance, and then the number of rows
  std::vector<int32> classes;  ///< of each row; empty if they are not known
};

/// Trains on the rows in `order`, a minibatch at a time, and returns the sum of their log
/// probabilities, each from before its own update. Throws DivergenceError if that is not finite.
/// Now and then it calls `progress` with the number of rows done.
double TrainOnFrames(const Frames& frames, std::span<const int32> order, int32 minibatch_size,
                     Nnet* nnet, const std::function<void(int64)>& progress = {});

struct Scores {
  std::vector<int32> decisions;  ///< for each utterance, the class with the largest summed log
  double log_probability = 0;    ///< these two need the frames' classes
  int64 frames_correct = 0;
};

/// Throws DivergenceError if an output is not finite.
Scores ScoreFrames(const Frames& frames, const Nnet& nnet);

}  // namespace doppio::detail
