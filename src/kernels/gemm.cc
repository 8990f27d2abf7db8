#include "kernels/gemm.h"

#include "base/environment.h"

namespace doppio::detail::kernels {

bool plain_fp32 = IsSwitchedOn("DOPPIO_PLAIN_FP32");

}  // namespace doppio::detail::kernels
