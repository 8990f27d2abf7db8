/// The CUDA runtime, which Kaldi's cudamatrix/ paths bring in for the kernels of its chain library.
#pragma once

// A program that stands alone needs no toolkit. If its first include is cu-matrixdim.h, nothing has
// said so yet, and hence the last test.
#if defined(HAVE_CUDA) && HAVE_CUDA == 1 && !defined(DOPPIO_KALDI_ALONE) && \
    __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#endif
