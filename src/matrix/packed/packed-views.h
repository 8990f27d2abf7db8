/// A packed matrix as the engines see it.
#pragma once

#include <limits>

#include "doppio/matrix/packed-ops.h"
#include "kernels/ops/triangles.h"

namespace doppio::detail {

template <class Real, class Space>
Shape FullShape(const PackedOps<Real, Space>& a) {
  return {a.NumRows(), a.NumRows()};
}

/// The stored elements as one row; or as a rectangle, if they are too many for that.
template <class Real, class Space>
View<Real> Stored(const PackedOps<Real, Space>& a) {
  const int64 count = TriangleSize(a.NumRows());
  const auto cols =
      static_cast<int32>(count <= std::numeric_limits<int32>::max() ? count : a.NumRows() | 1);
  return {const_cast<Real*>(a.Data()), {static_cast<int32>(count / Larger(cols, 1)), cols}, cols};
}

template <class Real, class Space>
ops::PackedDiagonal<Real> DiagonalOf(const PackedOps<Real, Space>& a) {
  return {const_cast<Real*>(a.Data()), {a.NumRows(), 1}};
}

}  // namespace doppio::detail
