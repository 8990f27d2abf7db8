/// Launching kernels, and asking how many of their blocks fit the GPU.
#pragma once

#include <cuda_runtime.h>

#include <limits>

#include "doppio/base/types.h"
#include "doppio/runtime/cuda/queue.cuh"

#define DOPPIO_DEVICE __device__ __forceinline__

namespace doppio::detail::gpu {

/// Every kernel's first parameter. From Hopper on, a kernel is started while the one before it is
/// ending, which hides the time that a launch takes; so it must Await() before it touches memory.
struct Dependency {
  DOPPIO_DEVICE void Await() const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
  }
};

/// Whether the driver allows that, and the kernel was compiled for a GPU on which it awaits.
template <class Kernel>
bool MayOverlap(Kernel kernel) {
  constexpr int kHopper = 90;
  constexpr int kFirstToRecordIt = 12030;
  cudaFuncAttributes code{};
  Check(cudaFuncGetAttributes(&code, kernel), "launching a kernel");
  int driver = 0;
  Check(cudaDriverGetVersion(&driver), "launching a kernel");
  return code.ptxVersion >= kHopper && Smaller(driver, CUDART_VERSION) >= kFirstToRecordIt;
}

struct Grid {
  int64 blocks;
  dim3 threads;
  size_t shared_bytes = 0;
  /// All blocks run at once, so they may wait for each other. There are at most ResidentBlocks.
  bool together = false;
};

/// Queues a kernel on the calling thread's stream. A grid has at most 2^31 - 1 blocks, and gets
/// that many if it asks for more. So a kernel that may need more, such as Map's, loops over its
/// work in steps of gridDim.x. One with a block for each row or strip needs no loop.
template <class... Params, class... Args>
void Launch(void (*kernel)(Dependency, Params...), const Grid& grid, const Args&... args) {
  static const bool kOverlaps = MayOverlap(kernel);
  cudaLaunchAttribute attribute{};
  if (grid.together) {
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
  } else {
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
  }
  cudaLaunchConfig_t config{};
  config.gridDim =
      static_cast<uint32>(Smaller<int64>(grid.blocks, std::numeric_limits<int32>::max()));
  config.blockDim = grid.threads;
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = Stream();
  config.attrs = &attribute;
  config.numAttrs = grid.together || kOverlaps ? 1 : 0;
  Check(cudaLaunchKernelEx(&config, kernel, Dependency{}, args...), "launching a kernel");
  AfterQueuing(__PRETTY_FUNCTION__);
}

/// How many blocks of a kernel the GPU runs at once.
template <class Kernel>
int32 ResidentBlocks(Kernel kernel, int32 threads) {
  int blocks_each = 0;
  const int multiprocessors = GetAttribute(cudaDevAttrMultiProcessorCount);
  Check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, kernel, threads, 0),
        "planning a launch");
  return multiprocessors * blocks_each;
}

/// Lets a kernel have all the shared memory that a block can, and returns how much that is.
template <class Kernel>
size_t AllowAllSharedMemory(Kernel kernel) {
  cudaFuncAttributes attributes{};
  Check(cudaFuncGetAttributes(&attributes, kernel), "planning a launch");
  const int bytes = GetAttribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) -
                    static_cast<int>(attributes.sharedSizeBytes);
  Check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
        "planning a launch");
  return bytes;
}

}  // namespace doppio::detail::gpu
