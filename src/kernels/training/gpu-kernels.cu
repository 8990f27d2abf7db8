#include "doppio/kernels/cuda/map.cuh"
#include "doppio/kernels/cuda/reduce-cols.cuh"
#include "kernels/cuda/blocks.cuh"
#include "kernels/cuda/for-each.cuh"
#include "kernels/training/kernel-list.h"

namespace doppio::detail::kernels::cuda {

template <class Engine, class... Args>
void Run(Engine engine, Args... args) {
  Execute(engine, args...);
}

#define DOPPIO_INSTANTIATE(...) template void Run(__VA_ARGS__);
DOPPIO_TRAINING_KERNELS(DOPPIO_INSTANTIATE)

}  // namespace doppio::detail::kernels::cuda
