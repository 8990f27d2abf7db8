#include "doppio/runtime/cuda/launch.cuh"
#include "runtime/gpu.h"

namespace doppio::detail::gpu {
namespace {

__global__ void EmptyKernel() {}

}  // namespace

void LaunchEmptyKernel() {
  const DeviceScope scope;
  cudaLaunchConfig_t config{};
  config.gridDim = config.blockDim = 1;
  config.stream = Stream();
  Check(cudaLaunchKernelEx(&config, EmptyKernel), "launching a kernel");
}

}  // namespace doppio::detail::gpu
