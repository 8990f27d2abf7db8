/// The two forms of a step, in which a warpgroup adds the products of 64 rows of L with a slab of R
/// to its sums.
///
/// The tensor cores give each four lanes two rows of L, and each of those lanes two of every 8
/// inner indices. A thread's sum 4j + 2r + c is for its row r, and for row 8j + 2 (lane % 4) + c of
/// the slab.
#pragma once

#include "kernels/split-gemm/halves.cuh"
#include "kernels/split-gemm/hopper.cuh"
#include "kernels/split-gemm/job.h"

namespace doppio::detail::kernels::split {

/// An instruction multiplies a slice of 16 inner indices.
inline constexpr int kSlices = kStep / 16;
inline constexpr uint32 kSliceBytes = 32;

/// A thread's floats of L: pair 2p + r is the p-th of its row r.
using LeftFloats = Array<float2, 4 * kSlices>;

/// A thread's share of 16 rows of a slice.
struct Slice {
  Array<uint32, 4> high;
  Array<uint32, 4> low;

  DOPPIO_DEVICE Halves At(int i) const { return {high.at[i], low.at[i]}; }
  DOPPIO_DEVICE void Set(int i, Halves halves) {
    high.at[i] = halves.high;
    low.at[i] = halves.low;
  }
};

/// What a lane adds to the address of 16 rows of a plane, to load the first slice of them.
DOPPIO_DEVICE uint32 SliceOffset() {
  return Swizzled(threadIdx.x % 16, threadIdx.x % cuda::kWarp / 16 * 16);
}

/// Loads a slice of the 16 rows that lie `further` bytes beyond those of `first_slice`.
DOPPIO_DEVICE Slice LoadSlice(uint32 first_slice, int slice, int32 width, uint32 further = 0) {
  const uint32 address = (first_slice ^ slice * kSliceBytes) + further;
  return {LoadMatrices(address), LoadMatrices(address + PlaneBytes(width))};
}

/// The quick form: h h' + (h l' + l h') / 2^11, times the scale for each row. The tensor cores
/// truncate each term to 2^-25 of the largest so far, which is a bias if the terms have one sign.
/// So they add no more than 32 terms h h', and the sums go on with additions that round.
template <int N, class SliceOf>
DOPPIO_DEVICE void AddInHalves(SliceOf left_slice, uint32 right, const float (&scales)[2],
                               const Baton& baton, Array<float, N>& sums) {
  const auto high = [&](int s) { return Descriptor(right, s * kSliceBytes); };
  const auto low = [&](int s) { return Descriptor(right, s * kSliceBytes + PlaneBytes(2 * N)); };
  Slice left[kSlices];
  Array<float, N> terms;
#pragma unroll
  for (int s = 0; s < kSlices; ++s) {
    left[s] = left_slice(s);
    Pin(left[s].high);
    Pin(left[s].low);
    if (s == 0) baton.Take();
    FenceRegisters();
    s == 0 ? MultiplyHalves<kSet>(terms, left[s].low, high(s))
           : MultiplyHalves<kAdd>(terms, left[s].low, high(s));
    MultiplyHalves<kAdd>(terms, left[s].high, low(s));
  }
  AwaitProducts(terms);
  baton.Pass();
#pragma unroll
  for (float& term : terms.at) term *= 1 / kLowScale;

  // With other registers for the second terms, the first additions overlap their products. The
  // widest tile has none to spare. Moving this loop's body into a lambda makes ptxas wait for each
  // product, which it reports as C7514.
  constexpr Effect kRestart = 2 * N == kMaxWidth ? kSetInPlace : kSet;
#pragma unroll
  for (int s = 0; s < kSlices; s += 2) {
    s == 0 ? Pin(terms) : Pin(sums);
    FenceRegisters();
    s == 0 ? MultiplyHalves<kAdd>(terms, left[s].high, high(s))
           : MultiplyHalves<kRestart>(terms, left[s].high, high(s));
    MultiplyHalves<kAdd>(terms, left[s + 1].high, high(s + 1));
    AwaitProducts(terms);
#pragma unroll
    for (int i = 0; i < N; ++i) sums.at[i] = fmaf(terms.at[i], scales[i / 2 % 2], sums.at[i]);
  }
}

/// The wide form, for any floats. Hopper's tensor cores multiply doubles as fast as its other units
/// multiply floats. `length` is what remains of the inner side.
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
