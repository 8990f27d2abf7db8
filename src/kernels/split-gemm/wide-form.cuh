/// The wide form of a step, for floats that span more than halves can. It splits them into TF32
/// numbers, which have a half's digits and a float's range. A thread's floats and sums are those of
/// the quick form.
#pragma once

#include "kernels/split-gemm/quick-form.cuh"

namespace doppio::detail::kernels::split {

/// Four floats, each as the sum of two TF32 numbers.
struct Tf32Pieces {
  Array<uint32, 4> high;
  Array<uint32, 4> low;

  DOPPIO_DEVICE void Set(int i, float x, float scale) {
    high.at[i] = ToTf32(x * scale);
    low.at[i] = ToTf32(fmaf(x, scale, -__uint_as_float(high.at[i])));
  }
};

/// R's pieces take twice the space of its slab, so they are made a patch at a time: 32 rows by 32
/// inner indices, in a plane of high pieces and one of low ones.
inline constexpr int kPatchSide = 32;
inline constexpr uint32 kPatchPlaneBytes = kPatchSide * kPatchSide * sizeof(float);
inline constexpr int kPatchSums = kPatchSide / 2;
using PatchSums = Array<float, kPatchSums>;

/// Each lane fills one row of a patch, and each warp of the four a run of 8 inner indices.
DOPPIO_DEVICE uint32 PatchRow() { return threadIdx.x % cuda::kWarp; }
DOPPIO_DEVICE uint32 PatchRun() { return threadIdx.x / cuda::kWarp % 4; }

/// The thread's floats in the first or second half of a strip, which is 32 rows of a slab.
template <int kWidth>
DOPPIO_DEVICE Slice LoadForPatch(uint32 slab, int strip, int half) {
  const uint32 from =
      slab + strip * PlaneBytes(kPatchSide) + Swizzled(PatchRow(), 64 * half + 16 * PatchRun());
  return {LoadWords(from), LoadWords(from + PlaneBytes(kWidth))};
}

/// The even inner indices of a run come first, as they do in L.
template <bool kFromBits>
DOPPIO_DEVICE void FillPatch(uint32 patch, const Slice& words, const SlabHeader& header) {
  const float scale = PowerOf2(header.lift + (kFromBits ? 0 : header.exponent));
  Tf32Pieces pieces[2];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float2 x = kFromBits ? JoinBits(words.At(i)) : Join(words.At(i));
    pieces[0].Set(i, x.x, scale);
    pieces[1].Set(i, x.y, scale);
  }
#pragma unroll
  for (int odd = 0; odd < 2; ++odd) {
    const uint32 to = patch + Swizzled(PatchRow(), 32 * PatchRun() + 16 * odd);
    StoreWords(to, pieces[odd].high);
    StoreWords(to + kPatchPlaneBytes, pieces[odd].low);
  }
}

/// Adds scaled terms to the sums of a strip. Registers cannot be indexed, so each strip has a
/// branch; the compiler would turn a loop over those into an index.
template <int kFirst = 0, int N>
DOPPIO_DEVICE void AddToStrip(int strip, const PatchSums (&terms)[2], const float (&scales)[2],
                              Array<float, N>& sums) {
  if constexpr (kFirst + kPatchSums < N) {
    if (strip > kFirst / kPatchSums)
      return AddToStrip<kFirst + kPatchSums>(strip, terms, scales, sums);
  }
#pragma unroll
  for (int i = 0; i < kPatchSums; ++i) {
    float& sum = sums.at[kFirst + i];
    sum = fmaf(terms[0].at[i] + terms[1].at[i], scales[i / 2 % 2], sum);
  }
}

/// Adds h h' + h l' + l h'. The thread's rows of L are multiplied by 2^lifts first, and R by that
/// of its header. The tensor cores add 16 terms h h' at a time, since they truncate after every 8.
/// They read `patch` while `spare` is filled. `length` is what remains of the inner side.
template <bool kFromBits, int N>
DOPPIO_DEVICE void AddInTf32(const LeftFloats& x, const int32 (&lifts)[2], uint32 right,
                             const SlabHeader& header, uint32 patch, uint32 spare, int32 length,
                             Array<float, N>& sums) {
  constexpr int kStrips = N / kPatchSums;
  const float scales[2] = {PowerOf2(-lifts[0] - header.lift), PowerOf2(-lifts[1] - header.lift)};
  FillPatch<kFromBits>(patch, LoadForPatch<2 * N>(right, 0, 0), header);
  FenceSharedMemory();
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    if (half == 1 && length <= kPatchSide) break;
    Tf32Pieces left[4];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      left[i / 2].Set(i % 2, x.at[8 * half + i].x, PowerOf2(lifts[i % 2]));
      left[i / 2].Set(i % 2 + 2, x.at[8 * half + i].y, PowerOf2(lifts[i % 2]));
    }
#pragma unroll
    for (Tf32Pieces& pieces : left) {
      Pin(pieces.high);
      Pin(pieces.low);
    }
#pragma unroll 1
    for (int strip = 0; strip < kStrips; ++strip) {
      const auto high = [&](int i) { return Descriptor(patch, i * kSliceBytes); };
      const auto low = [&](int i) { return Descriptor(patch, i * kSliceBytes + kPatchPlaneBytes); };
      // After the last patch it fills one in vain, since a branch would stall the tensor cores.
      const bool last = strip == kStrips - 1;
      const Slice next = LoadForPatch<2 * N>(right, last ? 0 : strip + 1, last ? 1 : half);
      PatchSums terms[2];
      SyncWarpgroup();
      FenceRegisters();
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        i < 2 ? MultiplyTf32<kSet>(terms[i % 2], left[i].low, high(i))
              : MultiplyTf32<kAdd>(terms[i % 2], left[i].low, high(i));
      }
      FillPatch<kFromBits>(spare, next, header);
#pragma unroll
      for (int i = 0; i < 4; ++i) MultiplyTf32<kAdd>(terms[i % 2], left[i].high, low(i));
#pragma unroll
      for (int i = 0; i < 4; ++i) MultiplyTf32<kAdd>(terms[i % 2], left[i].high, high(i));
      AwaitProducts(terms[0]);
      Pin(terms[1]);
      AddToStrip(strip, terms, scales, sums);
      FenceSharedMemory();
      const uint32 used = patch;
      patch = spare;
      spare = used;
    }
  }
}

}  // namespace doppio::detail::kernels::split
