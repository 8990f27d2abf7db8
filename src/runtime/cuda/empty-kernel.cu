#include "doppio/runtime/cuda/launch.cuh"
#include "doppio/runtime/gpu.h"

namespace doppio::detail::gpu {
namespace {

__global__ void EmptyKernel(int /*unused*/) {}

}  // namespace

void LaunchEmptyKernel() { Launch(EmptyKernel, 1, dim3(1), 0); }

}  // namespace doppio::detail::gpu
