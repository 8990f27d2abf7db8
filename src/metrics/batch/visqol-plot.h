/// The picture that `doppio visqol --plot` draws.
#pragma once

#include "doppio/metrics/visqol.h"
#include "io/plot/picture.h"

namespace doppio::detail {

/// Both spectrograms, and the similarity of each band of each patch, on one axis of time. The
/// result must have kept its spectrograms.
DOPPIO_INTERNAL Picture PlotVisqol(const VisqolResult& result);

}  // namespace doppio::detail
