/// The ways an engine can find the value that an operand has at (r, c). Every engine takes any mix
/// of them, so broadcasting, transposing, gathering and scattering need no kernels of their own.
///
/// A *row operand*, like View, has Row(r), and is read with wide loads. If kMayLackRows, that can
/// be null: such a row reads as zeros, and is skipped as a destination. Transposed is read in
/// tiles. Any other operand has At(r, c).
#pragma once

#include <type_traits>

#include "doppio/kernels/divider.h"
#include "doppio/kernels/view.h"

namespace doppio::detail {

template <class Operand>
concept RowOperand = requires(const Operand& operand) {
  operand.Row(0);
};

/// A view, or zeros if its data are null.
template <class T>
struct OrZeros : View<T> {
  static constexpr bool kMayLackRows = true;

  DOPPIO_HD T* Row(int64 r) const { return this->data == nullptr ? nullptr : View<T>::Row(r); }
};

/// The S of "beta * S + ...". With beta = 0 it is not read, which saves a pass and drops any NaN.
template <class T>
OrZeros<T> Prior(View<T> view, T beta) {
  if (beta == 0) view.data = nullptr;
  return {view};
}

/// vector(c) in every row.
template <class T>
View<T> PerCol(View<T> vector, int32 rows) {
  return {vector.data, {rows, vector.shape.cols}, 0};
}

/// data[r * stride] in every column.
template <class T>
struct PerRow {
  using Value = T;
  const T* data;
  int64 stride = 1;

  DOPPIO_HD T At(int32 r, int32 /*c*/) const { return data[r * stride]; }
};

/// One value everywhere.
template <class T>
struct Scalar {
  using Value = T;
  T value;

  DOPPIO_HD T At(int32 /*r*/, int32 /*c*/) const { return value; }
};

/// narrow(r, c / group size).
template <class T>
struct PerGroup {
  using Value = T;
  View<T> narrow;
  Divider group;

  DOPPIO_HD T At(int32 r, int32 c) const { return narrow.Row(r)[group.Divide(c).quotient]; }
};

/// source(c, r). For Map and ReduceCols.
template <class T>
struct Transposed {
  using Value = T;
  View<T> source;

  bool IsAligned(int width) const { return source.IsAligned(width); }
};

template <class Operand>
inline constexpr bool kIsTransposed = false;
template <class T>
inline constexpr bool kIsTransposed<Transposed<T>> = true;

struct Position {
  int32 row;
  int32 col;
};

/// (r, c) itself.
struct Positions {
  using Value = Position;

  static DOPPIO_HD Position At(int32 r, int32 c) { return {r, c}; }
};

/// matrix(indexes[r], c); a negative index lacks its row.
template <class T>
struct IndexedRows {
  using Value = T;
  static constexpr bool kMayLackRows = true;
  View<T> matrix;
  const int32* indexes;
  Shape shape;

  DOPPIO_HD T* Row(int64 r) const { return indexes[r] < 0 ? nullptr : matrix.Row(indexes[r]); }
  bool IsAligned(int width) const { return matrix.IsAligned(width); }
};

/// A column whose element r is data[r * step + indexes[r] * index_step]; a negative index lacks
/// its row.
template <class T>
struct IndexedElements {
  using Value = T;
  static constexpr bool kMayLackRows = true;
  T* data;
  int64 step;
  const int32* indexes;
  int64 index_step;
  Shape shape;

  DOPPIO_HD T* Row(int64 r) const {
    return indexes[r] < 0 ? nullptr : data + r * step + indexes[r] * index_step;
  }
  static bool IsAligned(int /*width*/) { return false; }
};

/// matrix(r, indexes[c]), or 0 for a negative index.
template <class T>
struct IndexedCols {
  using Value = T;
  View<T> matrix;
  const int32* indexes;

  DOPPIO_HD T At(int32 r, int32 c) const {
    const T value = matrix.Row(r)[Larger(indexes[c], 0)];  // With no branch.
    return indexes[c] < 0 ? T(0) : value;
  }
};

/// The sum of matrix(r, j) for bounds[2c] <= j < bounds[2c + 1].
template <class T>
struct RangeSums {
  using Value = T;
  View<T> matrix;
  const int32* bounds;

  DOPPIO_HD T At(int32 r, int32 c) const {
    const int32* range = bounds + 2 * int64{c};
    T sum = 0;
    for (int32 j = range[0]; j < range[1]; ++j) sum += matrix.Row(r)[j];
    return sum;
  }
};

}  // namespace doppio::detail
