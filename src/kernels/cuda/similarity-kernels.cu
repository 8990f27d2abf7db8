#include "doppio/kernels/cuda/for-each.cuh"
#include "doppio/kernels/cuda/jobs.cuh"
#include "doppio/kernels/sentences/gpu.cuh"
#include "doppio/kernels/sequences/gpu.cuh"
#include "doppio/kernels/similarity-kernel-list.h"

namespace doppio::detail::kernels::cuda {

template <class Engine, class... Args>
void Run(Engine engine, Args... args) {
  Execute(engine, args...);
}

#define DOPPIO_INSTANTIATE(...) template void Run(__VA_ARGS__);
DOPPIO_SIMILARITY_KERNELS(DOPPIO_INSTANTIATE)

}  // namespace doppio::detail::kernels::cuda
