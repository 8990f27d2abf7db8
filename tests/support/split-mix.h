/// The random numbers from which benchmark inputs are made.
#pragma once

#include "doppio/base/types.h"

namespace doppio::test {

/// splitmix64, from which the peers' benchmarks draw their inputs too.
struct SplitMix {
  uint64 state;

  int64 Below(uint64 bound) {
    uint64 z = state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return static_cast<int64>((z ^ z >> 31) % bound);
  }
};

}  // namespace doppio::test
