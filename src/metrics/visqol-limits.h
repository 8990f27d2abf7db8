/// The sizes that bound ViSQOL's memory. They count the samples of both signals.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail {

/// A launch on the GPU pools this many, or has one pair with more.
inline constexpr int64 kVisqolGroupSamples = int64{1} << 23;

/// Files are decoded this far ahead of the scoring.
inline constexpr int64 kVisqolDecodedSamples = int64{1} << 26;

/// Each CPU thread may work on a pair of its own up to this size: 43 s at 48 kHz.
inline constexpr int64 kVisqolShortSamples = int64{1} << 22;

}  // namespace doppio::detail
