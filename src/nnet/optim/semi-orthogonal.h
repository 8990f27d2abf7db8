/// The constraint that keeps the first factor of a TDNN-F layer near a semi-orthogonal matrix.
#pragma once

#include "doppio/nnet/component.h"

namespace doppio::detail {

/// Kaldi constrains each matrix in a random quarter of the steps. A fixed quarter needs fewer
/// recordings.
inline bool StepConstrains(int64 step) { return step % 4 == 0; }

bool IsConstrained(const Component& component);

/// Takes one step towards the constraint, if the component has one.
void Constrain(const Component& component);

}  // namespace doppio::detail
