#include "doppio/compat/kaldi.h"
