/// The limits on how far either resampler may change a sample rate.
#pragma once

#include "base/check.h"
#include "doppio/base/types.h"

namespace doppio::detail {

/// Throws if the rates are too far apart. A damaged header, with a rate such as 1 Hz, would
/// otherwise make a small file take all memory.
inline void CheckResampling(int64 from_rate, int64 to_rate) {
  constexpr int64 kMostUp = 128, kMostDown = 4096;
  if (from_rate > 0 && to_rate > 0 && to_rate <= kMostUp * from_rate &&
      from_rate <= kMostDown * to_rate)
    return;
  Fail(
      "cannot resample from {} Hz to {} Hz: rates must be positive, and may rise {} times or fall "
      "{} times at most",
      from_rate, to_rate, kMostUp, kMostDown);
}

}  // namespace doppio::detail
