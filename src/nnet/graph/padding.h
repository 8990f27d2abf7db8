/// Keeping the padding of a minibatch's shorter sequences out of batch-norm.
#pragma once

#include <deque>
#include <vector>

#include "doppio/nnet/component.h"
#include "kernels/training/activation.h"

namespace doppio::detail {

/// All sequences have one plan, but each may need fewer outputs than that has. A row is *live* if
/// it is no later than the last that those outputs need.
class Padding {
 public:
  /// `lengths` is on the device, and has the outputs that each sequence needs at present. The plan
  /// has `outputs`, which lie `stride` apart.
  Padding(const int32* lengths, int32 outputs, int32 stride)
      : mark_{lengths, outputs, stride, nullptr} {}

  /// Returns where Mark will tell which of those rows are live.
  kernels::LiveRows Add(const std::vector<RowLabel>& rows);
  /// Comes after the last Add.
  void Prepare();

  /// Reads the lengths, in one launch for all matrices.
  void Mark() const;

 private:
  kernels::MarkLiveRows mark_;
  std::deque<CuArray<Int32Pair>> keys_;
  std::deque<CuVector<float>> marks_;
  std::vector<kernels::MarkLiveRows::Matrix> matrices_;
  CuArray<kernels::MarkLiveRows::Matrix> on_device_;
};

}  // namespace doppio::detail
