/// How a warpgroup reads its rows of L from a stage, and chooses the form of the step.
#pragma once

#include "kernels/split-gemm/forms.cuh"
#include "kernels/split-gemm/stages.cuh"

namespace doppio::detail::kernels::split {

/// The first of the thread's two adjacent rows within the tile.
DOPPIO_DEVICE uint32 FirstRow() { return (threadIdx.x - kWarpgroup) / 4 * 2; }

DOPPIO_DEVICE SlabHeader LoadHeader(uint32 address) {
  alignas(SlabHeader) const Array<uint32, 4> words = LoadWords(address);
  return reinterpret_cast<const SlabHeader&>(words);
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

  /// Whether any row of the warpgroup is beyond the quick form.
  DOPPIO_DEVICE bool NeedWideForm(const LeftFloats& x, const SlabHeader& right) const {
    bool unfit = !right.Admits(exponents[0]) | !right.Admits(exponents[1]);
    if (right.kind == kHalves) {
      uint32 least[2] = {~0U, ~0U};
#pragma unroll
      for (int i = 0; i < 4 * kSlices; ++i) {
        least[i % 2] = Smaller(least[i % 2], Smaller(NonZeroKey(x.at[i].x), NonZeroKey(x.at[i].y)));
      }
      unfit |= IsTiny(least[0], exponents[0]) | IsTiny(least[1], exponents[1]);
    }
    return AnyInWarpgroup(unfit);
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
      if (scales.NeedWideForm(x, right)) return AddWide(x, ring, right, length);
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
      bool wide = true;
      if (Agreed(left.kind == kBits)) {
#pragma unroll
        for (int i = 0; i < 4 * kSlices; ++i) x.at[i] = JoinBits(slices[i / 4].At(i % 4));
        if (Agreed(right.kind != kBits)) {
          scales = RowScales::Of(x);
          wide = scales.NeedWideForm(x, right);
        }
      } else {
        const float scale = PowerOf2(left.exponent);
#pragma unroll
        for (int i = 0; i < 4 * kSlices; ++i) {
          const float2 y = Join(slices[i / 4].At(i % 4));
          x.at[i] = {y.x * scale, y.y * scale};
        }
      }
      if (wide) return AddWide(x, ring, right, length);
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

  DOPPIO_DEVICE void AddWide(const LeftFloats& x, const Ring<kWidth>& ring, const SlabHeader& right,
                             int32 length) {
    Agreed(right.kind == kBits)
        ? AddInDoubles<true>(x, ring.Right(), right.exponent, length, baton_, sums)
        : AddInDoubles<false>(x, ring.Right(), right.exponent, length, baton_, sums);
  }

  Baton baton_;
  bool inner_is_col_;
  /// Where the thread's share of L begins within a stage. Floats have a start for each of its rows,
  /// or if those are adjacent in memory, for each of its first two inner indices.
  uint32 starts_[2];
};

}  // namespace doppio::detail::kernels::split
