/// Computing NSIM for many pairs of matrices at once.
#pragma once

#include <vector>

#include "doppio/metrics/nsim.h"
#include "kernels/executor.h"

namespace doppio::detail {

/// Returns the Nsim of blocks 0 and 1, of 2 and 3, and so on, from one set of launches.
std::vector<NsimResult> NsimOfPairs(const Executor& executor,
                                    const std::vector<View<double>>& blocks);

}  // namespace doppio::detail
