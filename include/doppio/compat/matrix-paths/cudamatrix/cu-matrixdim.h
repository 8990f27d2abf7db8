#include "doppio/compat/kaldi-matrixdim.h"
