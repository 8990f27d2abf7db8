#pragma once

#include <cuda_runtime.h>

#include <limits>

#include "doppio/base/types.h"
#include "doppio/runtime/cuda/context.h"

namespace doppio::detail::gpu {

/// Queues a kernel on the calling thread's stream. The grid may get fewer blocks than asked for,
/// so kernels loop over their work in steps of gridDim.x.
template <class... Params, class... Args>
void Launch(void (*kernel)(Params...), int64 blocks, dim3 threads, const Args&... args) {
  cudaLaunchConfig_t config{};
  config.gridDim.x = static_cast<uint32>(Smaller<int64>(blocks, std::numeric_limits<int32>::max()));
  config.gridDim.y = config.gridDim.z = 1;
  config.blockDim = threads;
  config.stream = Stream();
  Check(cudaLaunchKernelEx(&config, kernel, args...), "launching a kernel");
  AfterQueuing(__PRETTY_FUNCTION__);
}

/// How many blocks of a kernel the GPU runs at once.
template <class Kernel>
int32 ResidentBlocks(Kernel kernel, int32 threads) {
  int multiprocessors = 0;
  int blocks_each = 0;
  Check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, CurrentDevice()),
        "planning a launch");
  Check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, kernel, threads, 0),
        "planning a launch");
  return multiprocessors * blocks_each;
}

}  // namespace doppio::detail::gpu
