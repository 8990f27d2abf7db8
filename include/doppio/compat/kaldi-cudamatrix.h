/// What each of Kaldi's cudamatrix/ paths brings in, except for cu-matrixdim.h.
#pragma once

#include "doppio/compat/kaldi-matrix.h"
// Second, since the first finds out whether the program stands alone.
#include "doppio/compat/kaldi-cuda.h"
