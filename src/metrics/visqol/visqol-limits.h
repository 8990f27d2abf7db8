/// The sizes that bound ViSQOL's memory. They count the samples of both signals.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail {

/// A worker thread takes a pair of its own up to this size, 43 s at 48 kHz. For the GPU it pools
/// pairs up to it.
inline constexpr int64 kVisqolShortSamples = int64{1} << 22;

/// Files are decoded this far ahead of the scoring.
inline constexpr int64 kVisqolDecodedSamples = int64{1} << 26;

}  // namespace doppio::detail
