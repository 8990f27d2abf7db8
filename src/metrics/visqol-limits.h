/// The sizes that bound ViSQOL's memory. They count the samples of both signals.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail {

/// The GPU works on this many at once, or on one pair that has more.
inline constexpr int64 kVisqolGroupSamples = int64{1} << 25;

/// Each CPU thread may work on a pair of its own up to this size: 43 s at 48 kHz.
inline constexpr int64 kVisqolShortSamples = int64{1} << 22;

}  // namespace doppio::detail
