/// All work on a space passes through here, which decides whether the GPU does it, the CPU does it
/// now, or a recording keeps it.
#pragma once

#include <utility>

#include "runtime/gpu.h"
#include "runtime/recording.h"
#include "runtime/trace.h"

namespace doppio::detail {

/// For a space that is not on the GPU. `work` may run later, so it must hold copies.
template <class Work>
void RunOnCpu(Host /*space*/, const Work& work) {
  work();
}

template <class Work>
void RunOnCpu(Device /*space*/, Work&& work) {
  if (Recording* recording = Recording::Current())
    return recording->AddStep(std::forward<Work>(work));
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

/// Makes the call in the namespace cuda or cpu, whichever the space stands for.
#if DOPPIO_HAVE_CUDA
#define DOPPIO_ON_GPU(call) cuda::call
#else
#define DOPPIO_ON_GPU(call) static_cast<void>(0)
#endif
#define DOPPIO_HAND_OVER(space, call) \
  HandOver(                           \
      space, [&] { DOPPIO_ON_GPU(call); }, [=] { cpu::call; })
