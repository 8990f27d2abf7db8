/// Every use of an engine, as the types of its arguments. Each back end compiles these lists; a
/// missing line shows as an undefined `Run<...>` when the library is linked.
#pragma once

#include "doppio/kernels/ops/reductions.h"
#include "kernels/engines.h"
#include "kernels/indexed-operands.h"
#include "kernels/ops/batched-copy.h"
#include "kernels/ops/elementwise.h"
#include "kernels/ops/integers.h"
#include "kernels/ops/lstm.h"
#include "kernels/ops/normalize.h"
#include "kernels/ops/pnorm.h"
#include "kernels/ops/random.h"
#include "kernels/ops/scatter.h"
#include "kernels/ops/softmax.h"
#include "kernels/ops/sparse.h"
#include "kernels/ops/training.h"
#include "kernels/ops/triangles.h"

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
  X(MapEngine, ops::Copy, View<T>, RowPointers<T>) \
  X(MapEngine, ops::Copy, RowPointers<T>, View<T>) \
  X(MapEngine, ops::Copy, View<T>, ClampedRows<T>) \
  X(MapEngine, ops::Copy, View<T>, SplicedRows<T>) \
  X(MapEngine, ops::Copy, View<T>, ElementsAt<T>) \
  X(MapEngine, ops::Copy, View<T>, ops::Unpacked<T>) \
  X(MapEngine, ops::Copy, View<T>, ops::Unpacked<U>) \
  X(MapEngine, ops::Copy, View<T>, ops::PackedDiagonal<T>) \
  X(MapEngine, ops::Constant<T>, ops::PackedDiagonal<T>) \
  X(MapEngine, ops::AddConstant<T>, ops::PackedDiagonal<T>, ops::PackedDiagonal<T>) \
  X(MapEngine, ops::Scale<T>, ops::PackedDiagonal<T>, ops::PackedDiagonal<T>) \
  X(MapEngine, ops::Constant<T>, View<T>) \
  X(MapEngine, ops::Uniform<T>, View<T>, Positions) \
  X(MapEngine, ops::Gaussian<T>, View<T>, Positions) \
  X(MapEngine, ops::Bernoulli<T>, View<T>, View<T>, Positions) \
  X(MapEngine, ops::AddNoise<T>, View<T>, View<T>, Positions) \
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
  X(MapEngine, ops::AddScaled<T>, View<T>, View<T>, RowPointers<T>) \
  X(MapEngine, ops::AddScaled<T>, RowPointers<T>, RowPointers<T>, View<T>) \
  X(MapEngine, ops::AddScaled<T>, View<T>, View<T>, RowRangeSums<T>) \
  X(MapEngine, ops::AddScaled<T>, View<T>, View<T>, RepeatedTile<T>) \
  X(MapEngine, ops::AddScaled<T>, View<T>, View<T>, TileSums<T>) \
  X(MapEngine, ops::AddScaled<T>, View<T>, OrZeros<T>, ops::SparseProduct<T>) \
  X(MapEngine, ops::MultiplyUnlessSkipped, View<T>, View<T>, IndexedRows<T>, PerRow<int32>) \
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
  X(MapEngine, ops::PowAbs<T>, View<T>, View<T>) \
  X(MapEngine, ops::SoftHinge, View<T>, View<T>) \
  X(MapEngine, ops::ExpLimited<T>, View<T>, View<T>) \
  X(MapEngine, ops::ExpSpecial, View<T>, View<T>) \
  X(MapEngine, ops::Replace<T>, View<T>, View<T>) \
  X(MapEngine, ops::EnsureNonzero<T>, View<T>, View<T>) \
  X(MapEngine, ops::ScaleByRatio, View<T>, View<T>, View<T>, View<T>) \
  X(MapEngine, ops::ScaleBySlope, View<T>, View<T>, View<T>, View<T>, View<T>) \
  X(MapEngine, ops::IsEqual, View<T>, View<T>, View<T>) \
  X(MapEngine, ops::ScaledExp<T>, View<T>, View<T>) \
  X(MapEngine, ops::Apply, View<T>, View<T>, PerRow<ops::ScaledExp<T>>) \
  X(MapEngine, ops::Apply, View<T>, View<T>, PerRow<ops::SubtractLogSum<T>>) \
  X(MapEngine, ops::SubtractLogSum<T>, View<T>, View<T>) \
  X(MapEngine, ops::IsEqual, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::OneNormSlope>, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::TwoNormSlope>, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::MaxNormSlope>, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::AnyNormSlope<T>>, View<T>, View<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::OneNormSlope>, View<T>, View<T>, PerGroup<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::TwoNormSlope>, View<T>, View<T>, PerGroup<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::MaxNormSlope>, View<T>, View<T>, PerGroup<T>, PerGroup<T>) \
  X(MapEngine, ops::DiffPnorm<ops::AnyNormSlope<T>>, View<T>, View<T>, PerGroup<T>, PerGroup<T>)

#define DOPPIO_ROW_KERNELS(X, T, U) \
  X(MapRowsEngine, ops::Softmax<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::LogSoftmax<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::DiffSoftmax<T>, View<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::DiffLogSoftmax<T>, View<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::Normalize<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::DiffNormalize<T>, View<T>, View<T>, View<T>) \
  X(MapRowsEngine, ops::AddDiffLogRms<T>, View<T>, View<T>, PerRow<T>)

#define DOPPIO_REDUCE_KERNELS(X, T, U) \
  X(ReduceRowsEngine, ops::Sum<T>, ops::Blend<T>, T*, Shape, View<T>) \
  X(ReduceRowsEngine, ops::SumOfSquares<T>, ops::Blend<T>, T*, Shape, View<T>) \
  X(ReduceRowsEngine, ops::SumOfSquares<T>, ops::AssignLogRms<T>, T*, Shape, View<T>) \
  X(ReduceRowsEngine, ops::SumOfProducts<T>, ops::Blend<T>, T*, Shape, View<T>, View<T>) \
  X(ReduceRowsEngine, ops::ArgMax<T>, ops::AssignCol, int32*, Shape, View<T>, Positions) \
  X(ReduceRowsEngine, ops::SumOfProducts<T>, ops::Blend<T>, T*, Shape, ops::Unpacked<T>, View<T>) \
  X(ReduceColsEngine, ops::Sum<T>, ops::Blend<T>, T*, Shape, View<T>) \
  X(ReduceColsEngine, ops::Sum<double>, ops::Assign, double*, Shape, View<T>) \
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
  X(ReduceAllEngine, ops::Sum<T>, Total<T>, Shape, View<T>) \
  X(ReduceAllEngine, ops::Sum<U>, Total<U>, Shape, View<T>) \
  X(ReduceAllEngine, ops::Max<T>, Total<T>, Shape, View<T>) \
  X(ReduceAllEngine, ops::Min<T>, Total<T>, Shape, View<T>) \
  X(ReduceAllEngine, ops::MaxAbs<T>, Total<T>, Shape, View<T>) \
  X(ReduceAllEngine, ops::CountNonzero<T>, Total<T>, Shape, View<T>) \
  X(ReduceAllEngine, ops::SumOfAbs<T>, Total<T>, Shape, View<T>) \
  X(ReduceAllEngine, ops::SumOfScaledPowers<T>, Total<T>, Shape, View<T>, PerRow<T>) \
  X(ReduceAllEngine, ops::SumOfSquares<T>, Total<T>, Shape, View<T>) \
  X(ReduceAllEngine, ops::SumOfProducts<T>, Total<T>, Shape, View<T>, View<T>) \
  X(ReduceAllEngine, ops::SumOfProducts<T>, Total<T>, Shape, View<T>, View<U>) \
  X(ReduceAllEngine, ops::SumOfProducts<T>, Total<T>, Shape, View<T>, Transposed<T>) \
  X(ReduceAllEngine, ops::SumOfSquaredDifferences<T>, Total<T>, Shape, View<T>, View<T>) \
  X(ReduceAllEngine, ops::PeakAndSum<T>, Total<ops::PeakAndSum<T>::State>, Shape, View<T>) \
  X(ReduceAllEngine, ops::SumOfExps<T>, Total<T>, Shape, View<T>) \
  X(ReduceAllEngine, ops::SumOfLargeExps<T>, Total<T>, Shape, View<T>) \
  X(ReduceAllEngine, ops::Sum<T>, Total<T>, Shape, ops::PackedDiagonal<T>) \
  X(ReduceAllEngine, ops::SumOfSquaresFromUnit<T>, Total<T>, Shape, View<T>, Positions) \
  X(ReduceAllEngine, ops::SumOfProducts<double>, Total<double>, Shape, View<T>, ElementsAt<T>) \
  X(ReduceAllEngine, ops::SumOfWeightedLogs<T>, Total<double>, Shape, View<T>, View<T>) \
  X(ReduceAllEngine, ops::FirstBadPivot, Total<int32>, Shape, View<T>, PerRow<int32>, Positions) \
  X(ReduceAllEngine, ops::CountOutside<T>, Total<int64>, Shape, View<T>)

#define DOPPIO_FOR_EACH_KERNELS(X, T, U) \
  X(ForEachEngine, ops::Finishing<ops::Assign, T, double>, Shape) \
  X(ForEachEngine, ops::Finishing<ops::Blend<T>, T>, Shape) \
  X(ForEachEngine, ops::Finishing<ops::AssignSqrt, T>, Shape) \
  X(ForEachEngine, ops::Finishing<ops::ScaleByRoot<T>, T>, Shape) \
  X(ForEachEngine, ops::PrepareEnding<T, ops::ScaledExp<T>>, Shape) \
  X(ForEachEngine, ops::PrepareEnding<T, ops::SubtractLogSum<T>>, Shape) \
  X(ForEachEngine, ops::PackLower<T>, Shape) \
  X(ForEachEngine, ops::AddPackedOuter<T>, Shape) \
  X(ForEachEngine, ops::FillTriangle<T>, Shape) \
  X(ForEachEngine, ops::AddToPairs<T>, Shape) \
  X(ForEachEngine, ops::CopyMatrices<T>, Shape) \
  X(ForEachEngine, ops::BuildRows<ops::OneHotRows<T>>, Shape) \
  X(ForEachEngine, ops::BuildRows<ops::SelectedRows<T>>, Shape) \
  X(ForEachEngine, ops::BuildRows<ops::RandomRows<T>>, Shape) \
  X(ForEachEngine, ops::TransposeEntries<T>, Shape) \
  X(ForEachEngine, ops::FindRowEnds<T>, Shape) \
  X(ForEachEngine, ops::DiffXent<T>, Shape) \
  X(ForEachEngine, ops::RegularizeL1<T>, Shape) \
  X(ForEachEngine, ops::LstmForward<T, false>, Shape) \
  X(ForEachEngine, ops::LstmForward<T, true>, Shape) \
  X(ForEachEngine, ops::LstmBackward<T, false>, Shape) \
  X(ForEachEngine, ops::LstmBackward<T, true>, Shape) \
  X(ForEachEngine, ops::LstmStatistics<T>, Shape)

#define DOPPIO_INTEGER_KERNELS(X) \
  X(MapEngine, ops::Constant<int32>, View<int32>) \
  X(MapEngine, ops::AddConstant<int32>, View<int32>, View<int32>) \
  X(MapEngine, ops::Sequence, View<int32>, Positions) \
  X(MapEngine, ops::Quantize<int8>, View<int8>, View<float>) \
  X(MapEngine, ops::Quantize<uint8>, View<uint8>, View<float>) \
  X(MapEngine, ops::Quantize<int16>, View<int16>, View<float>) \
  X(MapEngine, ops::Quantize<uint16>, View<uint16>, View<float>) \
  X(MapEngine, ops::Dequantize, View<float>, View<int8>) \
  X(MapEngine, ops::Dequantize, View<float>, View<uint8>) \
  X(MapEngine, ops::Dequantize, View<float>, View<int16>) \
  X(MapEngine, ops::Dequantize, View<float>, View<uint16>) \
  X(ReduceAllEngine, ops::Max<int32>, Total<int32>, Shape, View<int32>) \
  X(ReduceAllEngine, ops::Min<int32>, Total<int32>, Shape, View<int32>) \
  X(ForEachEngine, ops::NumberPairs, Shape)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#define DOPPIO_IN_BOTH_PRECISIONS(LIST, X) LIST(X, float, double) LIST(X, double, float)
