#include "doppio/compat/kaldi-cudamatrix.h"
