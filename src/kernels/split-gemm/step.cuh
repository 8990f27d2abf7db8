/// One step of a split product: a warpgroup adds the products of 64 rows of L with a slab to its sums.
///
/// The tensor cores give each four lanes two rows, and each of those lanes two of every 8 inner
/// indices. A thread's sum 4j + 2r + c is for its row r, and for row 8j + 2 (lane % 4) + c of the slab.
#pragma once

#include "kernels/split-gemm/halves.cuh"
#include "kernels/split-gemm/stages.cuh"

namespace doppio::detail::kernels::split {

inline constexpr int kPairs = kStep / 8;

/// An instruction multiplies a slice of 16 inner indices.
inline constexpr int kSlices = kStep / 16;
inline constexpr uint32 kSliceBytes = 32;

/// A thread's floats of L.
struct LeftFloats {
  float2 at[2][kPairs];
};

/// The first of the thread's two adjacent rows within the tile.
DOPPIO_DEVICE uint32 FirstRow() { return (threadIdx.x - kWarpgroup) / 4 * 2; }

DOPPIO_DEVICE LeftFloats LoadLeft(uint32 stage, bool inner_is_col) {
  const uint32 first = threadIdx.x % 4 * 2;
  LeftFloats x;
  if (inner_is_col) {
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      const uint32 start = stage + LeftOffset(StageShape(true), FirstRow() + r, first);
#pragma unroll
      for (int p = 0; p < kPairs; ++p) {
        x.at[r][p] = LoadTwoFloats((start ^ p % 4 * 32) + p / 4 * kHeight * 128);
      }
    }
  } else {
    const uint32 even = stage + LeftOffset(StageShape(false), first, FirstRow());
    const uint32 odd = stage + LeftOffset(StageShape(false), first + 1, FirstRow());
#pragma unroll
    for (int p = 0; p < kPairs; ++p) {
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        x.at[r][p] = {LoadFloat(even + p * 8 * 128 + r * 4), LoadFloat(odd + p * 8 * 128 + r * 4)};
      }
    }
  }
  return x;
}

/// Of the row's whole step, which four lanes share.
DOPPIO_DEVICE float LargestSize(const float2 (&row)[kPairs]) {
  float even = 0, odd = 0;
#pragma unroll
  for (const float2& pair : row) {
    even = fmaxf(even, fabsf(pair.x));
    odd = fmaxf(odd, fabsf(pair.y));
  }
  float largest = fmaxf(even, odd);
  largest = fmaxf(largest, __shfl_xor_sync(cuda::kAllLanes, largest, 1));
  return fmaxf(largest, __shfl_xor_sync(cuda::kAllLanes, largest, 2));
}

DOPPIO_DEVICE bool HasTiny(const float2 (&row)[kPairs], int32 exponent) {
  uint32 least = ~0U;
#pragma unroll
  for (const float2& pair : row) least = min(least, min(NonZeroKey(pair.x), NonZeroKey(pair.y)));
  return IsTiny(least, exponent);
}

/// The quick form: h h' + (h l' + l h') / 2^11. The tensor cores truncate each term to 2^-25 of the
/// largest so far, which is a bias if the terms have one sign. So they add no more than 32 terms
/// h h', and the sums go on with additions that round.
template <int N>
DOPPIO_DEVICE void AddInHalves(const LeftFloats& x, const int32 (&exponents)[2], uint32 slab,
                               int32 slab_exponent, Array<float, N>& sums) {
  Array<uint32, 4> high[kSlices], low[kSlices];
  Array<float, N> terms;
#pragma unroll
  for (int s = 0; s < kSlices; ++s) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Halves halves = Split(x.at[i % 2][2 * s + i / 2], PowerOf2(-exponents[i % 2]));
      high[s].at[i] = halves.high;
      low[s].at[i] = halves.low;
    }
    Pin(high[s]);
    Pin(low[s]);
    FenceRegisters();
    const uint32 slice = slab + s * kSliceBytes;
    s == 0 ? MultiplyHalves<false>(terms, low[s], slice) : MultiplyHalves<true>(terms, low[s], slice);
    MultiplyHalves<true>(terms, high[s], slice + PlaneBytes(2 * N));
  }
  AwaitProducts(terms);
#pragma unroll
  for (float& term : terms.at) term *= 1 / kLowScale;

  const float scales[2] = {PowerOf2(exponents[0] + slab_exponent),
                           PowerOf2(exponents[1] + slab_exponent)};
#ifdef CHAIN4
  Pin(terms);
  FenceRegisters();
#pragma unroll
  for (int s = 0; s < kSlices; ++s) MultiplyHalves<true>(terms, high[s], slab + s * kSliceBytes);
  AwaitProducts(terms);
#pragma unroll
  for (int i = 0; i < N; ++i) sums.at[i] = fmaf(terms.at[i], scales[i / 2 % 2], sums.at[i]);
#else
#pragma unroll
  for (int s = 0; s < kSlices; s += 2) {
    s == 0 ? Pin(terms) : Pin(sums);
    FenceRegisters();
    const uint32 slice = slab + s * kSliceBytes;
    s == 0 ? MultiplyHalves<true>(terms, high[s], slice) : MultiplyHalves<false>(terms, high[s], slice);
    MultiplyHalves<true>(terms, high[s + 1], slice + kSliceBytes);
    AwaitProducts(terms);
#pragma unroll
    for (int i = 0; i < N; ++i) sums.at[i] = fmaf(terms.at[i], scales[i / 2 % 2], sums.at[i]);
  }
#endif
}

/// The wide form, for any floats. Hopper's tensor cores multiply doubles as fast as its other units
/// multiply floats. `length` is what remains of the inner side.
template <int N>
DOPPIO_DEVICE void AddInDoubles(const LeftFloats& x, uint32 slab, SlabKind kind,
                                int32 slab_exponent, int32 length, Array<float, N>& sums) {
  const double scale = PowerOf2(slab_exponent);
  double left[kPairs][4];
#pragma unroll
  for (int i = 0; i < 2 * kPairs; ++i) {
    left[i / 2][i % 2] = x.at[i % 2][i / 2].x * scale;
    left[i / 2][i % 2 + 2] = x.at[i % 2][i / 2].y * scale;
  }
  // An iteration takes 16 rows of the slab and the first 8 sums, and then moves those to the end.
  // Unrolled, the loop would need more registers than there are.
  const uint32 lane = threadIdx.x % cuda::kWarp;
  uint32 rows = slab + Swizzled(lane % 16, lane / 16 * 16);
#pragma unroll 1
  for (int iteration = 0; iteration < N / 8; ++iteration, rows += 16 * 128) {
    double totals[2][4];
#pragma unroll
    for (int i = 0; i < 8; ++i) totals[i / 4][i % 4] = sums.at[i];
#pragma unroll
    for (int s = 0; s < kSlices; ++s) {
      if (s == kSlices / 2 && length <= kStep / 2) break;
      const Array<uint32, 4> high = LoadMatrices(rows ^ s * kSliceBytes);
      const Array<uint32, 4> low = LoadMatrices((rows ^ s * kSliceBytes) + PlaneBytes(2 * N));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const Halves halves = {high.at[i], low.at[i]};
        const float2 right = kind == kBits ? JoinBits(halves) : Join(halves);
        MultiplyDoubles(totals[i % 2], left[2 * s + i / 2], right.x, right.y);
      }
    }
#pragma unroll
    for (int i = 0; i < N - 8; ++i) sums.at[i] = sums.at[i + 8];
#pragma unroll
    for (int i = 0; i < 8; ++i) sums.at[N - 8 + i] = static_cast<float>(totals[i / 4][i % 4]);
  }
}

/// Takes the quick form if all the warpgroup's rows allow it.
template <int kWidth>
DOPPIO_DEVICE void AddStep(const Ring<kWidth>& ring, bool inner_is_col, int32 length,
                           Array<float, kWidth / 2>& sums) {
  const int2 header = LoadTwoInts(ring.Header());
  const auto kind = static_cast<SlabKind>(header.x);
  const LeftFloats x = LoadLeft(ring.Left(), inner_is_col);
  const int32 exponents[2] = {ScaleExponent(LargestSize(x.at[0])),
                              ScaleExponent(LargestSize(x.at[1]))};
  bool wide = kind == kBits || !ScalesFit(exponents[0], header.y) || !ScalesFit(exponents[1], header.y);
  if (kind == kHalves) wide |= HasTiny(x.at[0], exponents[0]) | HasTiny(x.at[1], exponents[1]);
  if (AnyInWarpgroup(wide, static_cast<int>(threadIdx.x / kWarpgroup))) {
    AddInDoubles(x, ring.Slab(), kind, header.y, length, sums);
  } else {
    AddInHalves(x, exponents, ring.Slab(), header.y, sums);
  }
}

}  // namespace doppio::detail::kernels::split
