/// The ways an engine can find the value that an operand has at (r, c). Every engine takes any mix
/// of them, so broadcasting, transposing, gathering and scattering need no kernels of their own.
///
/// A *row operand*, like View, has Row(r) and kMayLackRows, and is read with wide loads. If that is
/// set, a row can be null: such a row reads as zeros, and is skipped as a destination. Transposed
/// is read in tiles. A *sum of rows* has ForEachTerm(r, add), which calls add(weight, row) for each
/// term of its row r. Any other operand has At(r, c); it may also have Fill(r, c, n, out), if the
/// CPU can write n values of a row faster than one by one.
///
/// An operand that reads a caller's matrix has Source(), a reference to its view of that. The
/// engines point it at a copy if it overlaps their destination.
#pragma once

#include <type_traits>

#include "doppio/kernels/divider.h"
#include "doppio/kernels/view.h"

namespace doppio::detail {

template <class Operand, class = void>
inline constexpr bool kIsRowOperand = false;
template <class Operand>
inline constexpr bool kIsRowOperand<Operand, std::void_t<decltype(Operand::kMayLackRows)>> = true;

template <class Operand, class = void>
inline constexpr bool kIsSumOfRows = false;
template <class Operand>
inline constexpr bool kIsSumOfRows<Operand, std::enable_if_t<Operand::kIsSumOfRows>> = true;

template <class Operand, class = void>
inline constexpr bool kHasSource = false;
template <class Operand>
inline constexpr bool kHasSource<Operand, std::void_t<decltype(&Operand::Source)>> = true;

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

/// Such a view, for MapRows, which then spends no registers on keeping it.
template <class T>
struct RepeatedRow : View<T> {};

template <class Operand>
inline constexpr bool kIsRepeatedRow = false;
template <class T>
inline constexpr bool kIsRepeatedRow<RepeatedRow<T>> = true;

/// data[r * stride] in every column.
template <class T>
struct PerRow {
  using Value = T;
  const T* data;
  int64 stride = 1;

  DOPPIO_HD T At(int32 r, int32 /*c*/) const { return data[r * stride]; }
};

template <class Operand>
inline constexpr bool kIsPerRow = false;
template <class T>
inline constexpr bool kIsPerRow<PerRow<T>> = true;

/// narrow(r, c / group size).
template <class T>
struct PerGroup {
  using Value = T;
  View<T> narrow;
  Divider group;

  View<T>& Source() { return narrow; }

  DOPPIO_HD T At(int32 r, int32 c) const { return narrow.Row(r)[group.Divide(c).quotient]; }
};

/// source(c, r). For Map, ReduceCols and ReduceAll.
template <class T>
struct Transposed {
  using Value = T;
  View<T> source;

  View<T>& Source() { return source; }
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

/// A matrix or its transpose, element by element, for work that follows no row.
template <class T>
struct Strided {
  T* data;
  int64 row_step;
  int64 col_step;

  explicit Strided(const View<T>& a, bool transpose = false)
      : data(a.data), row_step(transpose ? 1 : a.stride), col_step(transpose ? a.stride : 1) {}

  DOPPIO_HD T& operator()(int64 r, int64 c) const { return data[r * row_step + c * col_step]; }
};

}  // namespace doppio::detail
