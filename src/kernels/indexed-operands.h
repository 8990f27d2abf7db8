/// The operands that gather and scatter. operands.h says what an operand is.
#pragma once

#include "doppio/kernels/operands.h"

namespace doppio::detail {

/// matrix(indexes[r], c); a negative index lacks its row.
template <class T>
struct IndexedRows {
  using Value = T;
  static constexpr bool kMayLackRows = true;
  View<T> matrix;
  const int32* indexes;
  Shape shape;

  View<T>& Source() { return matrix; }
  DOPPIO_HD T* Row(int64 r) const { return indexes[r] < 0 ? nullptr : matrix.Row(indexes[r]); }
  bool IsAligned(int width) const { return matrix.IsAligned(width); }
};

/// A column whose element r is matrix(r, indexes[r]); a negative index lacks its row.
template <class T>
struct IndexedElements {
  using Value = T;
  static constexpr bool kMayLackRows = true;
  Strided<T> matrix;
  const int32* indexes;
  Shape shape;

  DOPPIO_HD T* Row(int64 r) const { return indexes[r] < 0 ? nullptr : &matrix(r, indexes[r]); }
  static bool IsAligned(int /*width*/) { return false; }
};

/// matrix(r, indexes[c]), or 0 for a negative index.
template <class T>
struct IndexedCols {
  using Value = T;
  View<T> matrix;
  const int32* indexes;

  View<T>& Source() { return matrix; }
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

  View<T>& Source() { return matrix; }
  DOPPIO_HD T At(int32 r, int32 c) const {
    const int32* range = bounds + 2 * int64{c};
    T sum = 0;
    for (int32 j = range[0]; j < range[1]; ++j) sum += matrix.Row(r)[j];
    return sum;
  }
};

/// The sum of matrix(j, c) for bounds[2r] <= j < bounds[2r + 1].
template <class T>
struct RowRangeSums {
  using Value = T;
  static constexpr bool kIsSumOfRows = true;
  View<T> matrix;
  const int32* bounds;

  View<T>& Source() { return matrix; }
  template <class Add>
  DOPPIO_HD void ForEachTerm(int32 r, Add add) const {
    const int32* range = bounds + 2 * int64{r};
    for (int32 j = range[0]; j < range[1]; ++j) add(T(1), matrix.Row(j));
  }
};

/// rows[r][c]; a null pointer lacks its row. The host cannot see how they are aligned.
template <class T>
struct RowPointers {
  using Value = T;
  static constexpr bool kMayLackRows = true;
  T* const* rows;
  Shape shape;

  DOPPIO_HD T* Row(int64 r) const { return rows[r]; }
  static bool IsAligned(int /*width*/) { return false; }
};

/// matrix(offset + r, c), with the row held between `low` and `high`.
template <class T>
struct ClampedRows {
  using Value = T;
  static constexpr bool kMayLackRows = false;
  View<T> matrix;
  int64 offset;
  int64 low;
  int64 high;

  View<T>& Source() { return matrix; }
  DOPPIO_HD T* Row(int64 r) const { return matrix.Row(Smaller(Larger(offset + r, low), high)); }
  bool IsAligned(int width) const { return matrix.IsAligned(width); }
};

/// The rows r + offsets[k] of the matrix side by side, each held within it.
template <class T>
struct SplicedRows {
  using Value = T;
  View<T> matrix;
  const int32* offsets;
  Divider width;

  View<T>& Source() { return matrix; }
  DOPPIO_HD T At(int32 r, int32 c) const {
    const Divider::Result at = width.Divide(c);
    return ClampedRows<T>{matrix, offsets[at.quotient], 0, matrix.shape.rows - 1}.Row(
        r)[at.remainder];
  }
};

/// A row whose element i is matrix(pairs[2i], pairs[2i + 1]).
template <class T>
struct ElementsAt {
  using Value = T;
  Strided<T> matrix;
  const int32* pairs;

  DOPPIO_HD T At(int32 /*r*/, int32 i) const {
    return matrix(pairs[2 * int64{i}], pairs[2 * int64{i} + 1]);
  }
};

/// A tile, repeated down and across.
template <class T>
struct RepeatedTile {
  using Value = T;
  View<T> tile;
  Divider rows;
  Divider cols;

  View<T>& Source() { return tile; }
  DOPPIO_HD T At(int32 r, int32 c) const {
    return tile.Row(rows.Divide(r).remainder)[cols.Divide(c).remainder];
  }
  DOPPIO_HD void Fill(int32 r, int32 c, int32 n, T* out) const {
    const T* row = tile.Row(rows.Divide(r).remainder);
    for (int32 j = 0, from = cols.Divide(c).remainder; j < n; from = 0) {
      const int32 run = Smaller(n - j, tile.shape.cols - from);
      for (int32 i = 0; i < run; ++i) out[j + i] = row[from + i];
      j += run;
    }
  }
};

/// The sum of the tiles that a matrix is cut into.
template <class T>
struct TileSums {
  using Value = T;
  static constexpr bool kIsSumOfRows = true;
  View<T> matrix;
  Shape tile;
  Shape count;

  View<T>& Source() { return matrix; }
  template <class Add>
  DOPPIO_HD void ForEachTerm(int32 r, Add add) const {
    for (int32 i = 0; i < count.rows; ++i) {
      const T* row = matrix.Row(r + i * tile.rows);
      for (int32 j = 0; j < count.cols; ++j) add(T(1), row + j * tile.cols);
    }
  }
};

}  // namespace doppio::detail
