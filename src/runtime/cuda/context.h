/// What CUDA code needs of the started GPU.
#pragma once

#include <cuda_runtime_api.h>

#include "doppio/runtime/cuda/queue.cuh"
#include "runtime/gpu.h"

namespace doppio::detail::gpu {

/// An attribute of the GPU with the given number, which need not be the started one.
int GetAttribute(cudaDeviceAttr attribute, int id);

}  // namespace doppio::detail::gpu
