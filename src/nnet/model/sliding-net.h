/// Running a net over an utterance of any length.
#pragma once

#include <functional>
#include <optional>

#include "nnet/model/computation.h"

namespace doppio::detail {

/// Runs a net along any number of rows, in windows that bound its memory. Padded utterances that
/// lie end to end can go through as one; the outputs that straddle two then mean nothing.
class SlidingNet {
 public:
  explicit SlidingNet(const Nnet& nnet);

  /// `take` gets each window's outputs, which it may change. Output i is that of the context that
  /// starts at row i.
  void Run(const CuMatrixBase<float>& rows,
           const std::function<void(int32 first, CuMatrixBase<float>& outputs)>& take);

 private:
  const Nnet& nnet_;
  int32 window_;
  std::optional<Computation> computation_;
};

}  // namespace doppio::detail
