/// Declares what nvcc builds in, and the calls we make of CUB, so that clang-tidy can read kernels
/// as C++. Its own CUDA mode does not understand the headers of a toolkit newer than itself.
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>
#include <device_launch_parameters.h>

#define __launch_bounds__(...)
#define DOPPIO_FLOAT "x"
#define _CUDA_PIPELINE_PRIMITIVES_H_

void __syncthreads();
void __syncwarp(unsigned lanes = ~0U);
int __syncthreads_or(int condition);
int __all_sync(unsigned lanes, int condition);
int __any_sync(unsigned lanes, int condition);
unsigned __ballot_sync(unsigned lanes, int condition);
unsigned __activemask();
int __ffs(int bits);
int __popc(unsigned bits);
long long clock64();
template <class T>
T __shfl_sync(unsigned lanes, T value, int lane, int width = 32);
template <class T>
T __ldg(const T* address);
template <class T>
void __stcs(T* address, T value);
unsigned __shfl_xor_sync(unsigned lanes, unsigned value, int lane_mask);
float __shfl_xor_sync(unsigned lanes, float value, int lane_mask);
double __shfl_xor_sync(unsigned lanes, double value, int lane_mask);
int __shfl_xor_sync(unsigned lanes, int value, int lane_mask);
void __pipeline_memcpy_async(void* to, const void* from, size_t bytes);
extern "C" float __logf(float x) noexcept;
void __pipeline_commit();
void __pipeline_wait_prior(size_t groups);
int atomicAdd(int* counter, int step);
unsigned __reduce_max_sync(unsigned lanes, unsigned value);
unsigned __reduce_min_sync(unsigned lanes, unsigned value);
unsigned __float_as_uint(float x);
int __float_as_int(float x);
float __uint_as_float(unsigned bits);
bool __isGlobal(const void* address);
size_t __cvta_generic_to_shared(const void* address);
unsigned atomicInc(unsigned* counter, unsigned wrap_after);

template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, Kernel* kernel) {
  return cudaFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value);

namespace cub {
struct DeviceRadixSort {
  template <class... Args>
  static cudaError_t SortPairs(Args&&... args);
  template <class... Args>
  static cudaError_t SortKeys(Args&&... args);
};
struct DeviceScan {
  template <class... Args>
  static cudaError_t InclusiveSum(Args&&... args);
};
}  // namespace cub
