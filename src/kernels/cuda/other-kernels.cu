#include "kernels/cuda/run.cuh"

namespace doppio::detail::kernels::cuda {

DOPPIO_IN_BOTH_PRECISIONS(DOPPIO_FOR_EACH_KERNELS, DOPPIO_INSTANTIATE)
DOPPIO_INTEGER_KERNELS(DOPPIO_INSTANTIATE)

}  // namespace doppio::detail::kernels::cuda
