/// The double form of a step, which takes any floats. Hopper's tensor cores multiply doubles as
/// fast as its other units multiply floats. A thread's floats and sums are those of the quick form.
#pragma once

#include "kernels/split-gemm/quick-form.cuh"

namespace doppio::detail::kernels::split {

/// `length` is what remains of the inner side.
template <bool kFromBits, int N>
DOPPIO_DEVICE void AddInDoubles(const LeftFloats& x, uint32 right, int32 right_exponent,
                                int32 length, const Baton& baton, Array<float, N>& sums) {
  const double scale = kFromBits ? 1 : PowerOf2(right_exponent);
  double left[kSlices][8];
#pragma unroll
  for (int i = 0; i < 4 * kSlices; ++i) {
    left[i / 4][i % 4 / 2 * 4 + i % 2] = x.at[i].x * scale;
    left[i / 4][i % 4 / 2 * 4 + i % 2 + 2] = x.at[i].y * scale;
  }
  baton.Take();
  // An iteration takes 32 rows of the slab and the first 16 sums, and moves those to the end.
  // Wholly unrolled, the loop would need more registers than there are.
  constexpr int kSums = 16;
  uint32 rows = right + SliceOffset();
#pragma unroll 2
  for (int done = 0; done < N; done += kSums, rows += PlaneBytes(32)) {
    double totals[4][4];
#pragma unroll
    for (int i = 0; i < kSums; ++i) totals[i / 4][i % 4] = sums.at[i];
#pragma unroll
    for (int i = kSums; i < N; ++i) sums.at[i - kSums] = sums.at[i];
#pragma unroll
    for (int s = 0; s < kSlices; ++s) {
      if (s == kSlices / 2 && length <= kStep / 2) break;
#pragma unroll
      for (int group = 0; group < 2; ++group) {
        const Slice slice = LoadSlice(rows, s, 2 * N, group * PlaneBytes(16));
        const auto pair = [&](int i) {
          return kFromBits ? JoinBits(slice.At(i)) : Join(slice.At(i));
        };
        MultiplyDoubles(totals[2 * group], left[s], pair(0), pair(2));
        MultiplyDoubles(totals[2 * group + 1], left[s], pair(1), pair(3));
      }
    }
#pragma unroll
    for (int i = 0; i < kSums; ++i)
      sums.at[N - kSums + i] = static_cast<float>(totals[i / 4][i % 4]);
    if (done == (N >= 4 * kSums ? kSums : 0)) baton.Pass();  // At about half way.
  }
}

}  // namespace doppio::detail::kernels::split
