#pragma once

#include <vector>

#include "doppio/metrics/nsim.h"
#include "kernels/place.h"

namespace doppio::detail {

/// Nsim of blocks 0 and 1, of 2 and 3, and so on, all in one go.
std::vector<NsimResult> NsimOfPairs(const Place& place, const std::vector<View<double>>& blocks);

}  // namespace doppio::detail
