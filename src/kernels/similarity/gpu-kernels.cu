#include "kernels/cuda/blocks.cuh"
#include "kernels/cuda/for-each.cuh"
#include "kernels/similarity/kernel-list.h"
#include "kernels/similarity/sentences/gpu.cuh"
#include "kernels/similarity/sequences/gpu.cuh"

namespace doppio::detail::kernels::cuda {

template <class Engine, class... Args>
void Run(Engine engine, Args... args) {
  Execute(engine, args...);
}

#define DOPPIO_INSTANTIATE(...) template void Run(__VA_ARGS__);
DOPPIO_SIMILARITY_KERNELS(DOPPIO_INSTANTIATE)

}  // namespace doppio::detail::kernels::cuda
