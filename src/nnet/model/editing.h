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

/// Merges adjacent affine components that are trained; unless `alike_only`, also one that is with
/// one that is fixed.
DOPPIO_INTERNAL void Collapse(bool alike_only, Nnet* nnet);

/// Of the nonlinearities. With no `from` they are emptied.
DOPPIO_INTERNAL void CopyStatistics(const Nnet* from, Nnet* nnet);

}  // namespace doppio::detail
