/// All work on a space passes through here, which decides whether the GPU does it, the CPU does it
/// now, or a recording keeps it.
#pragma once

#include <functional>
#include <utility>

#include "doppio/runtime/handles.h"
#include "doppio/runtime/space.h"

namespace doppio::detail {

/// An NVTX range in the domain "doppio", around the work of one call.
class DOPPIO_API CallRange {
 public:
  explicit CallRange(const char* call);
  CallRange(const CallRange&) = delete;
  CallRange& operator=(const CallRange&) = delete;
  ~CallRange();  // NOLINT(performance-trivially-destructible): it is so only without CUDA.
};

namespace gpu {

/// While it lives the thread uses our GPU, and afterwards the one that other code had given it.
class DOPPIO_API DeviceScope {
 public:
  DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  CUctx_st* before_ = nullptr;
};

}  // namespace gpu

/// Adds a step for the CPU to the recording that the calling thread is making.
DOPPIO_API void RecordStep(std::function<void()> step);

/// For a space that is not on the GPU. `work` may run later, so it must hold copies.
template <class Work>
void RunOnCpu(Host /*space*/, const Work& work) {
  work();
}

template <class Work>
void RunOnCpu(Device space, Work&& work) {
  if (IsQueued(space)) return RecordStep(std::forward<Work>(work));
  work();
}

template <class OnGpuWork, class Work>
void HandOver(Host /*space*/, OnGpuWork /*on_gpu*/, const Work& work) {
  work();
}

template <class OnGpuWork, class Work>
void HandOver(Device space, OnGpuWork on_gpu, Work&& work) {
  const CallRange range(space.call);
  if (!OnGpu(space)) return RunOnCpu(space, std::forward<Work>(work));
  const gpu::DeviceScope scope;
  on_gpu();
}

}  // namespace doppio::detail
