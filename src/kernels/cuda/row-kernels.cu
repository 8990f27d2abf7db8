#include "kernels/cuda/run.cuh"

namespace doppio::detail::kernels::cuda {

DOPPIO_IN_BOTH_PRECISIONS(DOPPIO_ROW_KERNELS, DOPPIO_INSTANTIATE)

}  // namespace doppio::detail::kernels::cuda
