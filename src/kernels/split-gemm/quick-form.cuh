/// The quick form of a step, in which a warpgroup adds the products of 64 rows of L with a slab of
/// R to its sums.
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

/// Adds h h' + (h l' + l h') / 2^11, times the scale for each row. The tensor cores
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

}  // namespace doppio::detail::kernels::split
