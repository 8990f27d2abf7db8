/// A dense matrix as the engines see it. The matrix classes hold one, so it is installed.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail {

struct DOPPIO_API Shape {
  int32 rows = 0;
  int32 cols = 0;

  DOPPIO_HD int64 Size() const { return int64{rows} * cols; }
};

/// The elements on and below the diagonal of an n by n matrix.
DOPPIO_HD constexpr int64 TriangleSize(int64 n) { return n * (n + 1) / 2; }

/// Rows in memory: element (r, c) is data[r * stride + c]. A vector is one row, and a stride of 0
/// repeats one row.
template <class T>
struct DOPPIO_API View {
  using Value = T;
  static constexpr bool kMayLackRows = false;

  T* data = nullptr;
  Shape shape;
  int64 stride = 0;

  DOPPIO_HD T* Row(int64 r) const { return data + r * stride; }

  View& Source() { return *this; }

  /// Whether every row starts at a multiple of `width` elements.
  bool IsAligned(int width) const {
    return reinterpret_cast<std::uintptr_t>(data) % (width * sizeof(T)) == 0 &&
           (stride % width == 0 || shape.rows == 1);
  }
};

}  // namespace doppio::detail
