/// Every use of an engine, as the types of its arguments. Each back end compiles these lists; a
/// missing line shows as an undefined `Run<...>` when the library is linked.
#pragma once

#include "doppio/kernels/engines.h"
#include "doppio/kernels/ops/elementwise.h"
#include "doppio/kernels/ops/normalize.h"
#include "doppio/kernels/ops/pnorm.h"
#include "doppio/kernels/ops/random.h"
#include "doppio/kernels/ops/reductions.h"
#include "doppio/kernels/ops/softmax.h"
#include "doppio/kernels/ops/training.h"

// T is the precision, and U the other one.
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define DOPPIO_MAP_KERNELS(X, T, U) \
  X(MapEngine, ops::Copy, View<T>, View<T>) \
  X(MapEngine, ops::Copy, View<T>, View<U>) \
  X(MapEngine, ops::Copy, View<T>, Transposed<T>) \
  X(MapEngine, ops::Copy, View<T>, Transposed<U>) \
  X(MapEngine, ops::Copy, View<T>, PerRow<T>) \
  X(MapEngine, ops::Copy, View<T>, IndexedRows<T>) \
  X(MapEngine, ops::Copy, View<T>, IndexedCols<T>) \
  X(MapEngine, ops::Copy, View<T>, IndexedElements<T>) \
  X(MapEngine, ops::Copy, View<T>, RangeSums<T>) \
  X(MapEngine, ops::Constant<T>, View<T>) \
  X(MapEngine, ops::Uniform<T>, View<T>, Positions) \
  X(MapEngine, ops::Gaussian<T>, View<T>, Positions) \
  X(MapEngine, ops::AddConstant<T>, View<T>, View<T>) \
  X(MapEngine, ops::AddConstant<T>, IndexedElements<T>, IndexedElements<T>) \
  X(MapEngine, ops::Scale<T>, View<T>, View<T>) \
  X(MapEngine, ops::Invert, View<T>, View<T>) \
  X(MapEngine, ops::Multiply, View<T>, View<T>, View<T>) \
  X(MapEngine, ops::Multiply, View<T>, View<T>, PerRow<T>) \
  X(MapEngine, ops::Multiply, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::Divide, View<T>, View<T>, View<T>) \
  X(MapEngine, ops::Divide, View<T>, View<T>, PerRow<T>) \
  X(MapEngine, ops::Maximum, View<T>, View<T>, View<T>) \
  X(MapEngine, ops::Minimum, View<T>, View<T>, View<T>) \
  X(MapEngine, ops::Clamp<T>, View<T>, View<T>) \
  X(MapEngine, ops::AddScaled<T>, View<T>, OrZeros<T>, View<T>) \
  X(MapEngine, ops::AddScaled<T>, View<T>, OrZeros<T>, View<U>) \
  X(MapEngine, ops::AddScaled<T>, View<T>, OrZeros<T>, Transposed<T>) \
  X(MapEngine, ops::AddScaled<T>, View<T>, OrZeros<T>, PerRow<T>) \
  X(MapEngine, ops::AddScaled<T>, View<T>, View<T>, IndexedRows<T>) \
  X(MapEngine, ops::AddScaled<T>, View<T>, View<T>, IndexedCols<T>) \
  X(MapEngine, ops::AddScaled<T>, IndexedRows<T>, IndexedRows<T>, View<T>) \
  X(MapEngine, ops::AddProduct<T>, View<T>, OrZeros<T>, View<T>, View<T>) \
  X(MapEngine, ops::AddProduct<T>, View<T>, OrZeros<T>, View<T>, Transposed<T>) \
  X(MapEngine, ops::AddProduct<T>, View<T>, OrZeros<T>, PerRow<T>, View<T>) \
  X(MapEngine, ops::AddProduct<T>, View<T>, OrZeros<T>, PerRow<T>, Transposed<T>) \
  X(MapEngine, ops::Sigmoid, View<T>, View<T>) \
  X(MapEngine, ops::DiffSigmoid, View<T>, View<T>, View<T>) \
  X(MapEngine, ops::Tanh, View<T>, View<T>) \
  X(MapEngine, ops::DiffTanh, View<T>, View<T>, View<T>) \
  X(MapEngine, ops::Heaviside, View<T>, View<T>) \
  X(MapEngine, ops::Exp, View<T>, View<T>) \
  X(MapEngine, ops::Log, View<T>, View<T>) \
  X(MapEngine, ops::Pow<T>, View<T>, View<T>) \
  X(MapEngine, ops::ScaledExp<T>, View<T>, View<T>) \
  X(MapEngine, ops::SubtractLogSum<T>, View<T>, View<T>) \
  X(MapEngine, ops::IsEqual, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::OneNormSlope>, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::TwoNormSlope>, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::MaxNormSlope>, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::AnyNormSlope<T>>, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::OneNormSlope>, View<T>, View<T>, PerGroup<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::TwoNormSlope>, View<T>, View<T>, PerGroup<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::MaxNormSlope>, View<T>, View<T>, PerGroup<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::AnyNormSlope<T>>, View<T>, View<T>, PerGroup<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffLogLikelihood, View<T>, View<T>, PerRow<int32>, Positions)

#define DOPPIO_REDUCE_KERNELS(X, T, U) \
  X(MapRowsEngine, ops::Softmax<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::LogSoftmax<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::DiffSoftmax<T>, View<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::DiffLogSoftmax<T>, View<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::Normalize<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::DiffNormalize<T>, View<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::AddDiffLogRms<T>, View<T>, View<T>, PerRow<T>) \
  X(MapRowsEngine, ops::StepSize<T>, View<T>, View<T>, View<T>, View<T>, View<T>) \
  X(ReduceRowsEngine, ops::Sum<T>, ops::Blend<T>, T*, Shape, View<T>) \
  X(ReduceRowsEngine, ops::SumOfSquares<T>, ops::Blend<T>, T*, Shape, View<T>) \
  X(ReduceRowsEngine, ops::SumOfSquares<T>, ops::AssignLogRms<T>, T*, Shape, View<T>) \
  X(ReduceRowsEngine, ops::SumOfProducts<T>, ops::Blend<T>, T*, Shape, View<T>, View<T>) \
  X(ReduceRowsEngine, ops::ArgMax<T>, ops::AssignCol, int32*, Shape, View<T>, Positions) \
  X(ReduceColsEngine, ops::Sum<T>, ops::Blend<T>, T*, Shape, View<T>) \
  X(ReduceColsEngine, ops::SumOfSquares<T>, ops::Blend<T>, T*, Shape, View<T>) \
  X(ReduceColsEngine, ops::SumOfProducts<T>, ops::Blend<T>, T*, Shape, View<T>, View<T>) \
  X(ReduceColsEngine, ops::SumOfProducts<T>, ops::Blend<T>, T*, Shape, View<T>, Transposed<T>) \
  X(ReduceColsEngine, ops::SumOfProducts<T>, ops::Blend<T>, T*, Shape, View<T>, PerRow<T>) \
  X(ReduceGroupsEngine, ops::Max<T>, ops::Assign, View<T>, int32, View<T>) \
  X(ReduceGroupsEngine, ops::MaxAbs<T>, ops::Assign, View<T>, int32, View<T>) \
  X(ReduceGroupsEngine, ops::CountNonzero<T>, ops::Assign, View<T>, int32, View<T>) \
  X(ReduceGroupsEngine, ops::SumOfAbs<T>, ops::Assign, View<T>, int32, View<T>) \
  X(ReduceGroupsEngine, ops::SumOfSquares<T>, ops::AssignSqrt, View<T>, int32, View<T>) \
  X(ReduceGroupsEngine, ops::SumOfScaledPowers<T>, ops::ScaleByRoot<T>, View<T>, int32, View<T>, PerGroup<T>) \
  X(ReduceAllEngine, ops::Sum<T>, T*, Shape, View<T>) \
  X(ReduceAllEngine, ops::Sum<U>, U*, Shape, View<T>) \
  X(ReduceAllEngine, ops::Max<T>, T*, Shape, View<T>) \
  X(ReduceAllEngine, ops::Min<T>, T*, Shape, View<T>) \
  X(ReduceAllEngine, ops::MaxAbs<T>, T*, Shape, View<T>) \
  X(ReduceAllEngine, ops::CountNonzero<T>, T*, Shape, View<T>) \
  X(ReduceAllEngine, ops::SumOfAbs<T>, T*, Shape, View<T>) \
  X(ReduceAllEngine, ops::SumOfScaledPowers<T>, T*, Shape, View<T>, Scalar<T>) \
  X(ReduceAllEngine, ops::SumOfSquares<T>, T*, Shape, View<T>) \
  X(ReduceAllEngine, ops::SumOfProducts<T>, T*, Shape, View<T>, View<T>) \
  X(ReduceAllEngine, ops::SumOfProducts<T>, T*, Shape, View<T>, View<U>) \
  X(ReduceAllEngine, ops::SumOfSquaredDifferences<T>, T*, Shape, View<T>, View<T>) \
  X(ReduceAllEngine, ops::SumOfExps<T>, T*, Shape, View<T>) \
  X(ReduceAllEngine, ops::CountOutside<T>, int64*, Shape, View<T>)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#define DOPPIO_IN_BOTH_PRECISIONS(LIST, X) LIST(X, float, double) LIST(X, double, float)
