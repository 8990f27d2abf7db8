/// The mel filters of Kaldi's features.
#pragma once

#include "doppio/feat/kaldi-options.h"
#include "feat/mel-tables.h"

namespace doppio::detail {

/// Kaldi's triangles: of height 1, straight on the mel axis, and evenly spaced on it unless warped.
std::vector<MelFilter> KaldiFilters(const MelOptions& options, float sample_frequency, int32 bins);

}  // namespace doppio::detail
