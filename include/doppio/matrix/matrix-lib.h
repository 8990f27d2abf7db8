/// All the host classes and their functions.
#pragma once

#include "doppio/matrix/ctc.h"
#include "doppio/matrix/cu-math.h"
#include "doppio/matrix/fft.h"
#include "doppio/matrix/foreign-formats.h"
#include "doppio/matrix/general-matrix.h"
#include "doppio/matrix/host-functions.h"
#include "doppio/matrix/lbfgs.h"
#include "doppio/matrix/solvers.h"
