/// The ops of the Teams engine, which are compiled apart from kernel-list.h.
#pragma once

#include "kernels/training/minibatch.h"
#include "kernels/training/refresh.h"
#include "kernels/training/step-size.h"

#define DOPPIO_TRAINING_KERNELS(X)             \
  X(TeamsEngine, GatherExamples, Shape)        \
  X(TeamsEngine, SpliceRows, Shape)            \
  X(TeamsEngine, PnormAndNormalize, Shape)     \
  X(TeamsEngine, DiffPnormAndNormalize, Shape) \
  X(TeamsEngine, TakeObjective, Shape)         \
  X(TeamsEngine, ScaleByStepSize, Shape)       \
  X(TeamsEngine, StartEstimate, Shape)         \
  X(TeamsEngine, NoteMinibatch, Shape)         \
  X(TeamsEngine, RefreshSpectrum, Shape)       \
  X(TeamsEngine, RepairBasis, Shape)
