/// Combining the similarities of a pair's patches into its statistics for each band.
#pragma once

#include "metrics/visqol/visqol-group.h"

namespace doppio::detail {

/// Fills in a result's patches and its statistics by band.
void PoolPatches(std::vector<PatchRecord> patches, const GammatoneOptions& filters,
                 VisqolResult* result);

}  // namespace doppio::detail
