/// The kernels of training, which are compiled apart from kernels/kernel-list.h.
#pragma once

#include "kernels/training/minibatch.h"
#include "kernels/training/preconditioner-call.h"
#include "kernels/training/refresh.h"
#include "kernels/training/step-size.h"

#define DOPPIO_TRAINING_KERNELS(X)             \
  X(BlockEngine, GatherExamples, Shape)        \
  X(BlockEngine, SpliceRows, Shape)            \
  X(BlockEngine, PnormAndNormalize, Shape)     \
  X(BlockEngine, DiffPnormAndNormalize, Shape) \
  X(BlockEngine, TakeObjective, Shape)         \
  X(BlockEngine, ScaleByStepSize, Shape)       \
  X(BlockEngine, StartEstimate, Shape)         \
  X(BlockEngine, NoteMinibatch, Shape)         \
  X(BlockEngine, RefreshSpectrum, Shape)       \
  X(BlockEngine, RepairBasis, Shape)           \
  X(BlockEngine, OpenCall, Shape)              \
  X(BlockEngine, ClearIfBad, Shape)            \
  X(BlockEngine, CopyIfEnabled, Shape)         \
  X(BlockEngine, CloseCall, Shape)
