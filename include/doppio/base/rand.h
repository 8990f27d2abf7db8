/// Single random numbers, which srand() makes repeatable. Any thread may draw them.
#pragma once

#include "doppio/base/types.h"

namespace doppio {

/// A sequence of its own, for one thread. It starts from rand().
struct DOPPIO_API RandomState {
  RandomState();
  unsigned seed;
};

/// From 0 to RAND_MAX.
DOPPIO_API int Rand(RandomState* state = nullptr);
/// Both ends are included.
DOPPIO_API int32 RandInt(int32 low, int32 high, RandomState* state = nullptr);
/// Strictly between 0 and 1.
DOPPIO_API float RandUniform(RandomState* state = nullptr);
/// N(0, 1).
DOPPIO_API float RandGauss(RandomState* state = nullptr);
DOPPIO_API bool WithProb(double probability, RandomState* state = nullptr);

}  // namespace doppio
