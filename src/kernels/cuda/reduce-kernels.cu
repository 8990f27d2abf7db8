#include "kernels/cuda/run.cuh"

namespace doppio::detail::kernels::cuda {

DOPPIO_IN_BOTH_PRECISIONS(DOPPIO_REDUCE_KERNELS, DOPPIO_INSTANTIATE)

}  // namespace doppio::detail::kernels::cuda
