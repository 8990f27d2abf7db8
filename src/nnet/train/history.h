/// What a run records of each iteration, for its checkpoint, its metrics and its report.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

/// Sums over frames and their targets.
struct Objective {
  double sum = 0;  ///< of weight times log probability
  double weight = 0;

  double Mean() const { return weight == 0 ? 0 : sum / weight; }
  Objective& operator+=(const Objective& more) {
    sum += more.sum;
    weight += more.weight;
    return *this;
  }
};

/// One iteration, over all ranks.
struct Iteration {
  int32 epoch = 0;  ///< from 1
  float learning_rate = 0;
  int64 frames = 0;
  double seconds = 0;
  Objective objective;
  /// After the last of an epoch, if there are validation data.
  std::optional<double> valid_objective{};
  std::optional<double> valid_frame_accuracy{};
  std::optional<double> valid_wer{};
  std::optional<double> valid_cer{};

  double FramesPerSecond() const { return seconds > 0 ? static_cast<double>(frames) / seconds : 0; }
};

}  // namespace doppio::detail
