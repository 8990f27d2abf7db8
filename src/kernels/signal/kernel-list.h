/// The kernels of the metrics, which are compiled apart from kernels/kernel-list.h, with no
/// contraction.
#pragma once

#include "kernels/signal/correlation/correlation.h"
#include "kernels/signal/gammatone/gammatone.h"
#include "kernels/signal/levels.h"
#include "kernels/signal/nsim/floors.h"
#include "kernels/signal/nsim/search.h"

#define DOPPIO_SIGNAL_KERNELS(X)    \
  X(GammatoneEngine, GammatoneJob)  \
  DOPPIO_JOBS(X, MeasureSpans)      \
  DOPPIO_JOBS(X, MeasureChunks)     \
  DOPPIO_JOBS(X, SplitSweep)        \
  DOPPIO_JOBS(X, CorrelateTiles)    \
  DOPPIO_JOBS(X, JoinSweep)         \
  DOPPIO_JOBS(X, FloorSpectrograms) \
  DOPPIO_JOBS(X, MapNsim)           \
  DOPPIO_JOBS(X, SummariseBands)    \
  DOPPIO_JOBS(X, Survey)            \
  DOPPIO_JOBS(X, SearchPatch<20>)   \
  DOPPIO_JOBS(X, SearchPatch<30>)
