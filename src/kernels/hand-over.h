/// For work that goes to a library, not to an engine.
#pragma once

#include <type_traits>

#include "doppio/runtime/space.h"

/// Makes the call in the namespace cuda or cpu, whichever the space stands for.
#if DOPPIO_HAVE_CUDA
#define DOPPIO_HAND_OVER(space, call) (OnGpu(space) ? cuda::call : cpu::call)
#else
#define DOPPIO_HAND_OVER(space, call) (static_cast<void>(space), cpu::call)
#endif

/// Of a library's two functions, the one for the precision T.
#define DOPPIO_BY_PRECISION(T, for_float, for_double) \
  ([&] {                                              \
    if constexpr (std::is_same_v<T, float>) {         \
      return for_float;                               \
    } else {                                          \
      return for_double;                              \
    }                                                 \
  }())
