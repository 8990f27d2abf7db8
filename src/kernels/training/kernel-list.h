/// The kernels of training, which are compiled apart from kernels/kernel-list.h.
#pragma once

#include "kernels/training/activation.h"
#include "kernels/training/augment.h"
#include "kernels/training/ctc.h"
#include "kernels/training/minibatch.h"
#include "kernels/training/preconditioner-call.h"
#include "kernels/training/refresh.h"
#include "kernels/training/shifts.h"
#include "kernels/training/step-size.h"
#include "kernels/training/updates.h"

// clang-format off
#define DOPPIO_TRAINING_KERNELS(X) \
  X(BlockEngine, GatherExamples, Shape) \
  X(BlockEngine, SpliceRows, Shape) \
  X(BlockEngine, PnormAndNormalize, Shape) \
  X(BlockEngine, DiffPnormAndNormalize, Shape) \
  X(BlockEngine, TakeObjective, Shape) \
  X(BlockEngine, ScaleByStepSize, Shape) \
  X(BlockEngine, StartEstimate, Shape) \
  X(BlockEngine, NoteMinibatch, Shape) \
  X(BlockEngine, RefreshSpectrum, Shape) \
  X(BlockEngine, RepairBasis, Shape) \
  X(BlockEngine, OpenCall, Shape) \
  X(BlockEngine, ClearIfBad, Shape) \
  X(BlockEngine, CopyIfEnabled, Shape) \
  X(BlockEngine, CloseCall, Shape) \
  X(BlockEngine, FindGamma, Shape) \
  X(BlockEngine, LimitChanges, Shape) \
  X(BlockEngine, SemiOrthogonalStep, Shape) \
  X(BlockEngine, CtcEmit<float>, Shape) \
  X(BlockEngine, CtcEmit<double>, Shape) \
  X(BlockEngine, CtcRecurse<float>, Shape) \
  X(BlockEngine, CtcRecurse<double>, Shape) \
  X(BlockEngine, CtcDifferentiate<float>, Shape) \
  X(BlockEngine, CtcDifferentiate<double>, Shape) \
  X(BlockEngine, MarkLiveRows, Shape) \
  X(BlockEngine, SpreadRows, Shape) \
  X(ForEachEngine, RegroupBlocks, Shape) \
  X(ForEachEngine, MixClips, Shape) \
  X(ForEachEngine, FoldStatistics, Shape) \
  X(ForEachEngine, TakeMoments, Shape) \
  X(ForEachEngine, TakeDerivatives, Shape) \
  X(ForEachEngine, DrawMask, Shape) \
  X(ForEachEngine, AdamClock, Shape) \
  X(ForEachEngine, AdamStep, Shape) \
  X(MapEngine, Activate, View<float>, View<float>, View<float>, View<float>, View<float>, SharedRows<float>, OrZeros<float>) \
  X(MapEngine, DiffActivate, View<float>, View<float>, View<float>, View<float>, View<float>, View<float>, View<float>, SharedRows<float>, PerRow<float>) \
  X(MapEngine, ApplyMask, View<float>, View<float>, SharedRows<float>) \
  X(MapEngine, ScaleGradient, View<float>, View<float>, View<float>, OrZeros<float>) \
  X(MapEngine, AddChange, View<float>, View<float>, View<float>) \
  X(ReduceColsEngine, SumMoments, ops::Assign, TwoSums*, Shape, View<float>, View<float>, PerRow<float>) \
  X(ReduceColsEngine, SumDerivatives, ops::Assign, TwoSums*, Shape, View<float>, View<float>, View<float>, SharedRows<float>)
// clang-format on
