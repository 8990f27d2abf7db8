/// What code that queues kernels needs of the started GPU. It is for use within a DeviceScope.
#pragma once

#include <driver_types.h>

#include "doppio/base/export.h"

namespace doppio::detail::gpu {

/// Throws unless `status` is success. `action` completes "the GPU failed while ...".
DOPPIO_API void Check(cudaError_t status, const char* action);

DOPPIO_API int GetAttribute(cudaDeviceAttr attribute);

/// The calling thread's stream.
DOPPIO_API cudaStream_t Stream();

/// Follows everything that is queued. It waits if DOPPIO_SYNC=1 or the verbose level is 1 or more.
DOPPIO_API void AfterQueuing(const char* action);

}  // namespace doppio::detail::gpu
