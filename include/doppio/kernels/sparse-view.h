/// A sparse matrix as the engines see it. The matrix classes hold one, so it is installed.
#pragma once

#include "doppio/kernels/view.h"

namespace doppio::detail {

/// Compressed sparse rows. Row r has the entries from starts[r] up to starts[r + 1], by rising
/// column. Entry k stands at (pairs[2k], pairs[2k + 1]).
template <class T>
struct DOPPIO_API SparseView {
  Shape shape;
  int32 count = 0;
  int64* starts = nullptr;
  int32* pairs = nullptr;
  T* values = nullptr;

  DOPPIO_HD int32 RowOf(int64 k) const { return pairs[2 * k]; }
  DOPPIO_HD int32 ColOf(int64 k) const { return pairs[2 * k + 1]; }
  DOPPIO_HD void Put(int64 k, int32 r, int32 c, T value) const {
    pairs[2 * k] = r;
    pairs[2 * k + 1] = c;
    values[k] = value;
  }
};

}  // namespace doppio::detail
