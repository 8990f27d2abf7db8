#pragma once

#include "doppio/io/picture.h"
#include "doppio/metrics/visqol.h"

namespace doppio::detail {

/// Both spectrograms, and the similarity of each band of each patch, on one axis of time. The
/// result must have kept its spectrograms.
Picture PlotVisqol(const VisqolResult& result);

}  // namespace doppio::detail
