/// All the matrix classes, on the device and on the host.
#pragma once

#include "doppio/cudamatrix/cu-block-matrix.h"
#include "doppio/cudamatrix/cu-compressed-matrix.h"
#include "doppio/cudamatrix/cu-graph.h"
#include "doppio/cudamatrix/cu-packed-matrix.h"
#include "doppio/cudamatrix/cu-rand.h"
#include "doppio/cudamatrix/cu-scalar.h"
#include "doppio/cudamatrix/cu-sparse-matrix.h"
#include "doppio/cudamatrix/cu-stream.h"
#include "doppio/cudamatrix/pinned-matrix.h"
#include "doppio/matrix/matrix-lib.h"
