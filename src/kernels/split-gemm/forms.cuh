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

/// Matching places in the two planes of a slab.
struct Planes {
  uint32 high;
  uint32 low;

  static DOPPIO_DEVICE Planes Of(uint32 slab, int32 width) {
    return {slab, slab + PlaneBytes(width)};
  }
  DOPPIO_DEVICE Planes Plus(uint32 bytes) const { return {high + bytes, low + bytes}; }
};

/// Loads a slice of the 16 rows that lie `further` bytes beyond those of `first_slice`.
DOPPIO_DEVICE Slice LoadSlice(Planes first_slice, int slice, uint32 further = 0) {
  return {LoadMatrices((first_slice.high ^ slice * kSliceBytes) + further),
          LoadMatrices((first_slice.low ^ slice * kSliceBytes) + further)};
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

/// The wide form takes this many rows of a slab at a time.
inline constexpr int32 kWideRows = 32;

/// The warpgroup turns kWideRows of a slab of halves into a small slab of bits. If each warp joined
/// all the halves that it uses, the wide form would be an eighth slower.
DOPPIO_DEVICE void JoinRows(Planes from, float scale, Planes to) {
#pragma unroll
  for (uint32 done = 0; done < PlaneBytes(kWideRows); done += 16 * kWarpgroup) {
    const uint32 offset = done + threadIdx.x % kWarpgroup * 16;
    Slice words = {LoadWords(from.high + offset), LoadWords(from.low + offset)};
#pragma unroll
    for (int i = 0; i < 4; ++i) words.Set(i, SplitBits(Join(words.At(i), scale)));
    StoreWords(to.high + offset, words.high);
    StoreWords(to.low + offset, words.low);
  }
  SyncWarpgroup();
}

/// The wide form, for any floats. Hopper's tensor cores multiply doubles as fast as its other units
/// multiply floats. Each place in `spare` has room for JoinRows. `length` is what remains of the
/// inner side.
template <int N>
DOPPIO_DEVICE void AddInDoubles(const LeftFloats& x, uint32 right, const SlabHeader& header,
                                Array<uint32, 2> spare, int32 length, const Baton& baton,
                                Array<float, N>& sums) {
  double left[kSlices][8];
#pragma unroll
  for (int i = 0; i < 4 * kSlices; ++i) {
    left[i / 4][i % 4 / 2 * 4 + i % 2] = x.at[i].x;
    left[i / 4][i % 4 / 2 * 4 + i % 2 + 2] = x.at[i].y;
  }
  const bool joins = Agreed(header.kind != kBits);
  baton.Take();  // It also shows that the whole warpgroup is done with `spare`.
  // An iteration adds to the first few sums, and moves those to the end. Unrolled, the loop would
  // need more registers than there are.
  constexpr int kSums = kWideRows / 2;
#pragma unroll 1
  for (int iteration = 0; iteration < N / kSums; ++iteration) {
    Planes rows = Planes::Of(right, 2 * N).Plus(iteration * PlaneBytes(kWideRows));
    if (joins) {
      const Planes joined = Planes::Of(iteration % 2 == 0 ? spare.at[0] : spare.at[1], kWideRows);
      JoinRows(rows, PowerOf2(header.exponent), joined);
      rows = joined;
    }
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
        const Slice bits = LoadSlice(rows.Plus(SliceOffset()), s, group * PlaneBytes(16));
        MultiplyDoubles(totals[2 * group], left[s], JoinBits(bits.At(0)), JoinBits(bits.At(2)));
        MultiplyDoubles(totals[2 * group + 1], left[s], JoinBits(bits.At(1)), JoinBits(bits.At(3)));
      }
    }
#pragma unroll
    for (int i = 0; i < kSums; ++i)
      sums.at[N - kSums + i] = static_cast<float>(totals[i / 4][i % 4]);
    if (iteration == 0) baton.Pass();
  }
  if (joins) FenceSharedMemory();
}

}  // namespace doppio::detail::kernels::split
