/// The labels of a batch of sequences, in the form that the kernels of CTC read.
#pragma once

#include <span>
#include <vector>

#include "kernels/training/ctc.h"

namespace doppio::detail {

struct CtcTargets {
  explicit CtcTargets(int32 classes) : last_seen_(classes, -1) {}

  /// Each id must be below the number of classes.
  void Add(int32 first_row, int32 frames, std::span<const int32> ids);

  std::vector<kernels::CtcSequence> sequences;
  std::vector<kernels::CtcLabel> labels;
  int64 cells = 0;
  int32 most_labels = 0;

 private:
  std::vector<int32> last_seen_;  ///< each class's last index in `labels`
};

/// The fewest frames that can hold the labels: one for each, and a blank between equal neighbours.
int64 LeastCtcFrames(std::span<const int32> ids);

}  // namespace doppio::detail
