/// All the host classes and their functions.
#pragma once

#include "doppio/matrix/ctc.h"
#include "doppio/matrix/cu-math.h"
#include "doppio/matrix/general-matrix.h"
#include "doppio/matrix/host-functions.h"
