/// Changes to a net's weights and components.
#pragma once

#include "doppio/nnet/nnet.h"

namespace doppio::detail {

/// All that training changes, end to end.
CuVector<float> GetParameters(const Nnet& nnet);
void SetParameters(const CuVectorBase<float>& parameters, Nnet* nnet);

/// The statistics of batch-norm, end to end. Set rounds them as a file would.
std::vector<double> GetStatistics(const Nnet& nnet);
void SetStatistics(const std::vector<double>& statistics, Nnet* nnet);

/// Forgets all that an earlier training has noted in the components that the output needs, but
/// their parameters.
void ResetForTraining(Nnet* nnet);

/// Gives each component that rate, times its own factor.
DOPPIO_INTERNAL void SetLearningRate(float rate, Nnet* nnet);

/// Sets the flag that nnet3's batch-norms have in a file, or that of its dropouts.
DOPPIO_INTERNAL void SetBatchNormTestMode(bool on, Nnet* nnet);
DOPPIO_INTERNAL void SetDropoutTestMode(bool on, Nnet* nnet);

// The rest are for nnet2.

/// Keeps the first components.
DOPPIO_INTERNAL void Truncate(int32 count, Nnet* nnet);

/// It leaves nnet3 alone, whose dropout does nothing in scoring.
DOPPIO_INTERNAL void RemoveDropout(Nnet* nnet);

/// Makes every trained component a plain AffineComponent.
DOPPIO_INTERNAL void RemovePreconditioning(Nnet* nnet);

/// Merges adjacent affine components that are both trained. Unless `alike_only`, it also merges a
/// trained one with a fixed one.
DOPPIO_INTERNAL void Collapse(bool alike_only, Nnet* nnet);

/// Copies the diagnostic statistics of the nonlinearities. If `from` is null, it empties them.
DOPPIO_INTERNAL void CopyStatistics(const Nnet* from, Nnet* nnet);

}  // namespace doppio::detail
