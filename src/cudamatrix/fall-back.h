/// Finishing work on the CPU when the GPU turns out to be too full for it.
#pragma once

#include <functional>

#include "doppio/base/export.h"

namespace doppio::detail {

/// Calls `work`. If the GPU runs out of memory, it logs that, leaves the GPU for good, and calls
/// `work` again. No Cu object from before the call may be used after that.
DOPPIO_INTERNAL void WithCpuFallBack(const std::function<void()>& work);

}  // namespace doppio::detail
