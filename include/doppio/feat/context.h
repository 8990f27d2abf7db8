/// Features that look at the frames around each one: beyond an utterance's ends, its first and last
/// frames repeat. `Out` is Matrix<float> or CuMatrix<float>, like the input, and is resized. For
/// several utterances end to end, `starts` is what ComputeJoined returned.
#pragma once

#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio {

struct DOPPIO_API DeltaOptions {
  int32 order = 2;
  int32 window = 2;  ///< the frames on each side that the first order sees

  /// Throws if they are out of range.
  void Check() const;
};

struct DOPPIO_API SpliceOptions {
  int32 left_context = 4;
  int32 right_context = 4;

  void Check() const;
};

/// The features, and beside them their slopes of each order.
template <class Out>
DOPPIO_API void ComputeDeltas(const DeltaOptions& options,
                              const MatrixOps<float, typename Out::SpaceType>& features, Out* out,
                              const std::vector<int32>& starts = {});

/// The frames around each one side by side, the earliest first.
template <class Out>
DOPPIO_API void SpliceFrames(const SpliceOptions& options,
                             const MatrixOps<float, typename Out::SpaceType>& features, Out* out,
                             const std::vector<int32>& starts = {});

}  // namespace doppio
