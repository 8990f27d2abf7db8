/// The kernel of PairwiseHamming.
#pragma once

#include "doppio/kernels/view.h"
#include "kernels/similarity/sequences/bits.h"

namespace doppio::detail::kernels {

/// An op of ForEach: the bits in which a row of b differs from each of a few rows of a.
template <class T>
struct CountDifferingBits {
  static constexpr int32 kRows = 8;

  const uint64* a;
  const uint64* b;
  int64 words;
  View<T> out;

  DOPPIO_HD void operator()(int32 band, int32 c) const {
    const int32 first = band * kRows, last = Smaller(out.shape.rows - first, int32{kRows}) - 1;
    int32 counts[kRows] = {};
    for (int64 w = 0; w < words; ++w) {
      const uint64 word = b[c * words + w];
      DOPPIO_UNROLL
      for (int32 r = 0; r < kRows; ++r) {
        counts[r] += CountOnes(a[(first + Smaller(r, last)) * words + w] ^ word);
      }
    }
    DOPPIO_UNROLL
    for (int32 r = 0; r < kRows; ++r) {
      if (r <= last) out.Row(first + r)[c] = static_cast<T>(counts[r]);
    }
  }
};

}  // namespace doppio::detail::kernels
