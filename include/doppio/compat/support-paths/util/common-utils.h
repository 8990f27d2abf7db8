#include "doppio/compat/alone/kaldi-util.h"
