#include "doppio/compat/alone/kaldi-base.h"
