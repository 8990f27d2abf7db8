#pragma once

#include "doppio/base/types.h"

namespace doppio::detail::gpu {

/// The memory through which a kernel returns one number, with no allocation or copy to queue. A
/// thread waits for each number, so one slot serves all its calls.
struct ScalarSlot {
  static constexpr int32 kMaxBytes = 8;
  static constexpr int32 kMaxPartials = 2048;

  static const ScalarSlot& OfThisThread();

  void* result;      ///< in host memory that the GPU can write
  void* partials;    ///< on the GPU: a value for each block
  uint32* arrivals;  ///< on the GPU: counts the blocks that are done, and is 0 between kernels
};

}  // namespace doppio::detail::gpu
