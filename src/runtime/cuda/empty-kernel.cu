#include "runtime/cuda/launch.cuh"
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

bool KernelsOverlap() {
  static const bool kOverlap = [] {
    constexpr int kHopper = 90;
    constexpr int kFirstToRecordIt = 12030;
    cudaFuncAttributes code{};
    Check(cudaFuncGetAttributes(&code, EmptyKernel), "planning a launch");
    int driver = 0;
    Check(cudaDriverGetVersion(&driver), "planning a launch");
    return code.ptxVersion >= kHopper && Smaller(driver, CUDART_VERSION) >= kFirstToRecordIt;
  }();
  return kOverlap;
}

}  // namespace doppio::detail::gpu
