/// Rewrites of a computation that save passes over memory, and change nothing but rounding.
#pragma once

#include "nnet/graph/operations.h"

namespace doppio::detail {

/// `output` is the value that the caller will read.
void Fuse(NnetMode mode, int32 output, Values* values, Operations* operations);

}  // namespace doppio::detail
