/// Declares what nvcc builds in, so that clang-tidy can read kernels as C++. Its own CUDA mode does
/// not understand the headers of a toolkit newer than itself.
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#define __launch_bounds__(...)

void __syncthreads();
void __threadfence();
unsigned __shfl_xor_sync(unsigned lanes, unsigned value, int lane_mask);
unsigned atomicInc(unsigned* counter, unsigned wrap_after);
