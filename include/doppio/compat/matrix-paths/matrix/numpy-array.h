#include "doppio/compat/kaldi-matrix.h"
