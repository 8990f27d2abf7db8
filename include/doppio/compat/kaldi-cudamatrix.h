/// What each of Kaldi's cudamatrix/ paths brings in.
#pragma once

#include "doppio/compat/kaldi-matrix.h"

// Kaldi's chain library launches kernels of its own. A program that stands alone needs no toolkit.
#if defined(HAVE_CUDA) && HAVE_CUDA == 1 && !defined(DOPPIO_KALDI_ALONE)
#include <cuda_runtime_api.h>
#endif
