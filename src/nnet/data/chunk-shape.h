/// The runs of adjacent frames that a minibatch is made of.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail {

/// By default a chunk is a single frame.
struct ChunkShape {
  int32 frames = 1;  ///< a multiple of the stride
  int32 stride = 1;  ///< from one frame with an output to the next

  int32 Outputs() const { return frames / stride; }
  /// That of the last output; the first has the time 0.
  int32 LastTime() const { return frames - stride; }
};

}  // namespace doppio::detail
