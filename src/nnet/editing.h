/// Changes to a net's weights and components.
#pragma once

#include "doppio/nnet/component.h"
#include "doppio/nnet/nnet.h"

namespace doppio::detail {

/// All that training changes, end to end.
CuVector<float> GetParameters(const Nnet& nnet);
void SetParameters(const CuVectorBase<float>& parameters, Nnet* nnet);

/// Keeps the first components.
void Truncate(int32 count, Nnet* nnet);

void RemoveDropout(Nnet* nnet);

/// Makes every trained component a plain AffineComponent.
void RemovePreconditioning(Nnet* nnet);

/// Merges adjacent affine components that are trained; unless `alike_only`, also one that is with
/// one that is fixed.
void Collapse(bool alike_only, Nnet* nnet);

/// Of the nonlinearities. With no `from` they are emptied.
void CopyStatistics(const Nnet* from, Nnet* nnet);

}  // namespace doppio::detail
