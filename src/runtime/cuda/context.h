/// What CUDA code needs of the started GPU.
#pragma once

#include <cuda_runtime_api.h>

namespace doppio::detail::gpu {

/// Throws unless `status` is success. `action` completes "the GPU failed while ...".
void Check(cudaError_t status, const char* action);

/// The number of the started GPU, made current for the calling thread.
int CurrentDevice();

/// Of the given GPU, or else the started one.
int GetAttribute(cudaDeviceAttr attribute, int id = CurrentDevice());

}  // namespace doppio::detail::gpu
