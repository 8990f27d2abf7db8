/// Changes to a net's weights and components.
#pragma once

#include "doppio/nnet/nnet.h"
#include "nnet/components/component.h"

namespace doppio::detail {

/// All that training changes, end to end.
CuVector<float> GetParameters(const Nnet& nnet);
void SetParameters(const CuVectorBase<float>& parameters, Nnet* nnet);

/// Keeps the first components.
DOPPIO_INTERNAL void Truncate(int32 count, Nnet* nnet);

DOPPIO_INTERNAL void RemoveDropout(Nnet* nnet);

/// Makes every trained component a plain AffineComponent.
DOPPIO_INTERNAL void RemovePreconditioning(Nnet* nnet);

/// Merges adjacent affine components that are both trained. Unless `alike_only`, it also merges a
/// trained one with a fixed one.
DOPPIO_INTERNAL void Collapse(bool alike_only, Nnet* nnet);

/// Copies the diagnostic statistics of the nonlinearities. If `from` is null, it empties them.
DOPPIO_INTERNAL void CopyStatistics(const Nnet* from, Nnet* nnet);

}  // namespace doppio::detail
