/// Functors and operands for the triangles of a matrix, and for packed storage: the lower triangle,
/// row by row.
#pragma once

#include "doppio/kernels/ops/reductions.h"

namespace doppio::detail::ops {

/// The packed matrix in full. A triangle that is left out reads as zeros.
template <class T>
struct Unpacked {
  using Value = T;
  const T* data;
  bool lower;
  bool upper;

  DOPPIO_HD T At(int32 r, int32 c) const {
    const T value = data[TriangleSize(Larger(r, c)) + Smaller(r, c)];
    return (c < r && !lower) || (c > r && !upper) ? T(0) : value;
  }
  DOPPIO_HD void Fill(int32 r, int32 c, int32 n, T* out) const {
    const int32 left = Smaller(Larger(r - c, 0), n);  // Of the diagonal.
    const T* row = data + TriangleSize(r);
    for (int32 j = 0; j < left; ++j) out[j] = lower ? row[c + j] : T(0);
    int64 down = TriangleSize(c + left) + r;
    for (int32 j = left; j < n; down += c + ++j) out[j] = upper ? data[down] : T(0);
    if (r >= c && left < n) out[left] = row[r];
  }
};

/// Its diagonal, as a column.
template <class T>
struct PackedDiagonal {
  using Value = T;
  static constexpr bool kMayLackRows = false;
  T* data;
  Shape shape;

  DOPPIO_HD T* Row(int64 r) const { return data + TriangleSize(r) + r; }
  static bool IsAligned(int /*width*/) { return false; }
};

/// For ForEach: packs the lower triangle of A, or of (A + A') / 2.
template <class T>
struct PackLower {
  T* packed;
  Strided<T> a;
  bool mean;
  DOPPIO_HD void operator()(int32 r, int32 c) const {
    if (c <= r) packed[TriangleSize(r) + c] = mean ? T(0.5) * (a(r, c) + a(c, r)) : a(r, c);
  }
};

/// For ForEach: adds the lower triangle of alpha u v'.
template <class T>
struct AddPackedOuter {
  T* packed;
  T alpha;
  const T* u;
  const T* v;
  DOPPIO_HD void operator()(int32 r, int32 c) const {
    if (c <= r) packed[TriangleSize(r) + c] += alpha * u[r] * v[c];
  }
};

/// For ForEach: fills one side of the diagonal with the other side, or with zeros.
template <class T>
struct FillTriangle {
  View<T> s;
  bool upper;
  bool mirror;
  DOPPIO_HD void operator()(int32 r, int32 c) const {
    if (upper ? c > r : c < r) s.Row(r)[c] = mirror ? s.Row(c)[r] : T(0);
  }
};

/// Down the diagonal of a Cholesky factor: the first row that is not positive and finite, or at
/// which LAPACK stopped. Its `status` counts rows from 1.
struct FirstBadPivot : Min<int32> {
  template <class T>
  DOPPIO_HD int32 operator()(T pivot, int32 status, Position at) const {
    const bool good = pivot > T(0) && pivot < math::kInfinity<T> && at.row + 1 != status;
    return good ? Identity() : at.row;
  }
};

}  // namespace doppio::detail::ops
