/// Changing the sample rate of audio.
#pragma once

#include <vector>

#include "doppio/matrix/vector.h"

namespace doppio {

/// Mono samples at another rate, with no delay, by soxr at its very high quality.
DOPPIO_API std::vector<double> Resample(const std::vector<double>& samples, int32 from_rate,
                                        int32 to_rate);

/// Resamples with the short filter of Kaldi's --allow-downsample and --allow-upsample, which its
/// features depend on. The rates may be up to 2^20 Hz.
DOPPIO_API Vector<float> ResampleAsKaldi(const VectorBase<float>& samples, int32 from_rate,
                                         int32 to_rate);

}  // namespace doppio
