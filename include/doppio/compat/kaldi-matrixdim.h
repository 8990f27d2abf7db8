/// What Kaldi's cudamatrix/cu-matrixdim.h brings in. Kaldi's own kernels include nothing else, and
/// nvcc may compile them as C++14.
#pragma once

#include <cstdint>

#include "doppio/matrix/matrix-dim.h"

using int32_cuda = std::int32_t;
using uint32_cuda = std::uint32_t;
using MatrixIndexT_cuda = std::int32_t;

#define CU1DBLOCK 256
#define CU2DBLOCK 16
