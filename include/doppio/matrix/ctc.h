/// The loss of connectionist temporal classification (CTC), on the host and on the device.
#pragma once

#include <vector>

#include "doppio/matrix/owners.h"

namespace doppio {

struct DOPPIO_API CtcOptions {
  /// Which row of the scores is frame t of sequence n. With N sequences, a padded layout has room
  /// for T = rows / N frames of each, and the rows beyond a sequence's end are not read.
  enum Layout {
    kEndToEnd,          ///< t, plus the frames of the sequences before it
    kPaddedByTime,      ///< t N + n, as in PyTorch
    kPaddedBySequence,  ///< n T + t
  };

  Layout layout = kEndToEnd;
  int32 blank = 0;
};

/// Sets losses(n) to minus the log probability of labels[n], over all the ways to spread them on
/// the frames[n] rows of that sequence. A row's probabilities are the softmax of its scores.
///
/// Unless `gradient` is null it gets the derivative of the losses' sum by the scores, and zeros in
/// the padding. It may be the scores themselves. Labels that their frames cannot hold have the loss
/// infinity and the gradient zero. The device does not wait, and every run gives the same bits.
template <class Real, class Space>
DOPPIO_API void CtcLoss(const MatrixOps<Real, Space>& scores, const std::vector<int32>& frames,
                        const std::vector<std::vector<int32>>& labels,
                        VectorOps<Real, Space>* losses,
                        detail::Given<MatrixOps<Real, Space>>* gradient = nullptr,
                        const CtcOptions& options = {});

}  // namespace doppio
