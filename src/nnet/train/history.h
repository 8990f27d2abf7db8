/// What a run records of each iteration, for its checkpoint, its metrics and its report.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nnet/train/step-runner.h"

namespace doppio::detail {

/// One iteration, over all ranks.
struct Iteration {
  int32 epoch = 0;  ///< from 1
  float learning_rate = 0;
  int64 frames = 0;
  double seconds = 0;
  Objective objective;
  /// After the last of an epoch, if there are validation data.
  std::optional<double> valid_objective;
  std::optional<double> valid_frame_accuracy;

  double FramesPerSecond() const { return seconds > 0 ? static_cast<double>(frames) / seconds : 0; }
};

}  // namespace doppio::detail
