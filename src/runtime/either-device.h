/// Handing a call to the CPU's code or the GPU's, in a build that may have none for the GPU.
#pragma once

#include "doppio/runtime/hand-over.h"
#include "runtime/gpu.h"
#include "runtime/recording.h"

/// Makes the call in the namespace cuda or cpu, whichever the space stands for.
#if DOPPIO_HAVE_CUDA
#define DOPPIO_ON_GPU(call) cuda::call
#else
#define DOPPIO_ON_GPU(call) static_cast<void>(0)
#endif
#define DOPPIO_HAND_OVER(space, call) \
  HandOver(                           \
      space, [&] { DOPPIO_ON_GPU(call); }, [=] { cpu::call; })
