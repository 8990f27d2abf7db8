#pragma once

#include <vector>

#include "doppio/base/types.h"

namespace doppio {

/// Mono samples at another rate, with no delay, by soxr at its very high quality.
std::vector<double> Resample(const std::vector<double>& samples, int32 from_rate, int32 to_rate);

}  // namespace doppio
