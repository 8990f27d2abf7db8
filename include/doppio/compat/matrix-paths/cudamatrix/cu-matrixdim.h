#include "doppio/compat/kaldi-cuda.h"
#include "doppio/compat/kaldi-matrixdim.h"
