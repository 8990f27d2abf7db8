/// How a warpgroup reads its rows of L from a stage, and chooses the form of the step.
#pragma once

#include "kernels/split-gemm/double-form.cuh"
#include "kernels/split-gemm/quick-form.cuh"
#include "kernels/split-gemm/stages.cuh"
#include "kernels/split-gemm/wide-form.cuh"

namespace doppio::detail::kernels::split {

/// The first of the thread's two adjacent rows within the tile.
DOPPIO_DEVICE uint32 FirstRow() { return (threadIdx.x - kWarpgroup) / 4 * 2; }

DOPPIO_DEVICE SlabHeader LoadHeader(uint32 address) {
  alignas(SlabHeader) const Array<uint32, 4> words = LoadWords(address);
  return reinterpret_cast<const SlabHeader&>(words);
}

/// Of the least float that is not zero, among those that the thread has of its row r.
DOPPIO_DEVICE uint32 LeastKey(const LeftFloats& x, int r) {
  uint32 least = ~0U;
#pragma unroll
  for (int i = r; i < 4 * kSlices; i += 2)
    least = Smaller(least, Smaller(NonZeroKey(x.at[i].x), NonZeroKey(x.at[i].y)));
  return least;
}

/// The scales of a thread's two rows.
struct RowScales {
  int32 exponents[2];

  /// Each has its largest float at the top of the halves' range.
  static DOPPIO_DEVICE RowScales Of(const LeftFloats& x) {
    float largest[2] = {};
#pragma unroll
    for (int i = 0; i < 4 * kSlices; ++i) {
      largest[i % 2] = fmaxf(largest[i % 2], fmaxf(fabsf(x.at[i].x), fabsf(x.at[i].y)));
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      float& size = largest[i % 2];
      size = fmaxf(size, __shfl_xor_sync(cuda::kAllLanes, size, 1 + i / 2));
    }
    return {ScaleExponent(largest[0]), ScaleExponent(largest[1])};
  }

  /// Whether all rows of the warpgroup allow the quick form.
  DOPPIO_DEVICE bool AllowQuickForm(const LeftFloats& x, const SlabHeader& right) const {
    bool unfit = !right.Admits(exponents[0]) | !right.Admits(exponents[1]);
    if (right.kind == kHalves)
      unfit |= IsTiny(LeastKey(x, 0), exponents[0]) | IsTiny(LeastKey(x, 1), exponents[1]);
    return !AnyInWarpgroup(unfit);
  }

  /// The same for the wide form. The tensor cores truncate what underflows, so the two lifts must
  /// put that well below a float's last bit.
  DOPPIO_DEVICE bool AllowWideForm(const LeftFloats& x, const SlabHeader& right) const {
    constexpr int32 kLeastTotalLift = 8;
    const auto unfit = [&](int r) {
      return right.MostLift(exponents[r]) <
             Larger(LeastLift(LeastKey(x, r)), kLeastTotalLift - right.lift);
    };
    return !AnyInWarpgroup(unfit(0) | unfit(1));
  }

  DOPPIO_DEVICE Slice SliceOf(const LeftFloats& x, int s) const {
    Slice slice;
#pragma unroll
    for (int i = 0; i < 4; ++i) slice.Set(i, Split(x.at[4 * s + i], PowerOf2(-exponents[i % 2])));
    return slice;
  }
};

/// A multiplying thread's sums of a tile, and the steps that add to them.
template <int kWidth, bool kLeftInSlabs>
class Accumulator {
 public:
  DOPPIO_DEVICE Accumulator(int warpgroup, bool inner_is_col)
      : baton_(warpgroup), inner_is_col_(inner_is_col) {
    const uint32 inner = threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      starts_[i] = Kept(kLeftInSlabs   ? FirstRow() / 16 * 16 * 128 + SliceOffset()
                        : inner_is_col ? FloatOffset(StageShape(true), FirstRow() + i, inner)
                                       : FloatOffset(StageShape(false), inner + i, FirstRow()));
    }
  }

  /// `length` is what remains of the inner side.
  DOPPIO_DEVICE void AddStep(const Ring<kWidth>& ring, int32 length) {
    const SlabHeader right = LoadHeader(ring.RightHeader());
    if constexpr (kLeftInSlabs) {
      AddFromSlab(ring, right, length);
    } else {
      const LeftFloats x = LoadFloats(ring.Left());
      const RowScales scales = RowScales::Of(x);
      if (!scales.AllowQuickForm(x, right)) return AddSlowly(x, scales, ring, right, length);
      AddQuick([&](int s) { return scales.SliceOf(x, s); }, scales, ring, right);
    }
  }

  Array<float, kWidth / 2> sums;

 private:
  DOPPIO_DEVICE LeftFloats LoadFloats(uint32 stage) const {
    LeftFloats x;
    if (inner_is_col_) {
#pragma unroll
      for (int i = 0; i < 4 * kSlices; ++i) {
        x.at[i] =
            LoadTwoFloats(((stage + starts_[i % 2]) ^ i / 2 % 4 * 32) + i / 8 * kHeight * 128);
      }
    } else {
#pragma unroll
      for (int p = 0; p < 2 * kSlices; ++p) {
        const float2 even = LoadTwoFloats(stage + starts_[0] + p * 8 * 128);
        const float2 odd = LoadTwoFloats(stage + starts_[1] + p * 8 * 128);
        x.at[2 * p] = {even.x, odd.x};
        x.at[2 * p + 1] = {even.y, odd.y};
      }
    }
    return x;
  }

  /// A slab that could not be split as a whole may still allow the quick form, row by row.
  DOPPIO_DEVICE void AddFromSlab(const Ring<kWidth>& ring, const SlabHeader& right, int32 length) {
    const SlabHeader left = LoadHeader(ring.LeftHeader());
    Slice slices[kSlices];
#pragma unroll
    for (int s = 0; s < kSlices; ++s) slices[s] = LoadSlice(ring.Left() + starts_[0], s, kHeight);
    RowScales scales{left.exponent, left.exponent};
    if (Agreed((left.kind == kBits) | !right.Admits(left.exponent))) [[unlikely]] {
      LeftFloats x;
      if (Agreed(left.kind == kBits)) {
#pragma unroll
        for (int i = 0; i < 4 * kSlices; ++i) x.at[i] = JoinBits(slices[i / 4].At(i % 4));
      } else {
        const float scale = PowerOf2(left.exponent);
#pragma unroll
        for (int i = 0; i < 4 * kSlices; ++i) {
          const float2 y = Join(slices[i / 4].At(i % 4));
          x.at[i] = {y.x * scale, y.y * scale};
        }
      }
      scales = RowScales::Of(x);
      if (Agreed(right.kind == kBits) || !scales.AllowQuickForm(x, right))
        return AddSlowly(x, scales, ring, right, length);
#pragma unroll
      for (int s = 0; s < kSlices; ++s) slices[s] = scales.SliceOf(x, s);
    }
    AddQuick([&](int s) { return slices[s]; }, scales, ring, right);
  }

  template <class SliceOf>
  DOPPIO_DEVICE void AddQuick(SliceOf left_slice, const RowScales& left, const Ring<kWidth>& ring,
                              const SlabHeader& right) {
    const float scales[2] = {PowerOf2(left.exponents[0] + right.exponent),
                             PowerOf2(left.exponents[1] + right.exponent)};
    AddInHalves(left_slice, ring.Right(), scales, baton_, sums);
  }

  /// In the wide form if the floats allow it, and else in the double form.
  DOPPIO_DEVICE void AddSlowly(const LeftFloats& x, const RowScales& left, const Ring<kWidth>& ring,
                               const SlabHeader& right, int32 length) {
    const bool bits = Agreed(right.kind == kBits);
    if (left.AllowWideForm(x, right)) {
      baton_.Take();  // The other warpgroup may be in another form, and wait for its turn.
      baton_.Pass();
      // After that vote the warpgroup has read its half of L, so the patches may take its place. It
      // is two quarters of the whole, which adjoin if L's floats are transposed.
      constexpr uint32 kQuarter = kLeftBytes / 4;
      static_assert(kQuarter == 2 * kPatchPlaneBytes);
      const uint32 warpgroup = Uniform(threadIdx.x / kWarpgroup - 1);
      const bool adjoin = !kLeftInSlabs && !inner_is_col_;
      const uint32 first = ring.Left() + warpgroup * (adjoin ? 2 * kQuarter : kQuarter);
      const uint32 second = first + (adjoin ? kQuarter : 2 * kQuarter);
      const int32 lifts[2] = {right.MostLift(left.exponents[0]), right.MostLift(left.exponents[1])};
      return bits ? AddInTf32<true>(x, lifts, ring.Right(), right, first, second, length, sums)
                  : AddInTf32<false>(x, lifts, ring.Right(), right, first, second, length, sums);
    }
    bits ? AddInDoubles<true>(x, ring.Right(), right.exponent, length, baton_, sums)
         : AddInDoubles<false>(x, ring.Right(), right.exponent, length, baton_, sums);
  }

  Baton baton_;
  bool inner_is_col_;
  /// Where the thread's share of L begins within a stage. Floats have a start for each of its rows,
  /// or if those are adjacent in memory, for each of its first two inner indices.
  uint32 starts_[2];
};

}  // namespace doppio::detail::kernels::split
