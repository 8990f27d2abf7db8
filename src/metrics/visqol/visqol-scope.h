/// What ViSQOL can judge. Upstream gives a number for much else, so with as_upstream these pass.
/// Each check throws a message with the cause and the remedy. docs/visqol.md has the measurements
/// behind the bounds.
#pragma once

#include "doppio/metrics/visqol.h"
#include "kernels/signal/levels.h"

namespace doppio::detail {

void CheckRate(const VisqolOptions& options, int32 sample_rate);

void CheckLevels(const VisqolOptions& options, const kernels::Moments& reference,
                 int32 reference_length, const kernels::Moments& degraded);

/// Checks the share of the reference's patches that the degraded signal is too short to hold.
void CheckCoverage(const VisqolOptions& options, int64 missing, int64 patches);

}  // namespace doppio::detail
