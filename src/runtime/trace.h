/// NVTX ranges, which NVIDIA's profilers show. They cost a few nanoseconds when none is attached,
/// and do nothing in a build without CUDA.
#pragma once

#include "doppio/runtime/hand-over.h"

namespace doppio::detail {

/// In the default domain, for users.
void PushRange(const char* name);
void PopRange();

}  // namespace doppio::detail
