/// What CUDA code needs of the started GPU.
#pragma once

#include <cuda_runtime_api.h>

#include "runtime/gpu.h"

namespace doppio::detail::gpu {

/// Throws unless `status` is success. `action` completes "the GPU failed while ...".
void Check(cudaError_t status, const char* action);

/// An attribute of the GPU with the given number, or else the started one.
int GetAttribute(cudaDeviceAttr attribute, int id = CurrentDevice());

}  // namespace doppio::detail::gpu
