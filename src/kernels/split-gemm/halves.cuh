/// How a float is split into two halves, and when that is accurate enough.
///
/// A group of floats is scaled by a power of 2, so that the largest lies in [2^14, 2^15). Each y of
/// them then becomes h = fp16(y) and l = fp16(2^11 (y - h)). If y is 0 or at least 2^-13 in size,
/// h + l / 2^11 is within 2^-23 of it, relatively. Smaller ones are *tiny*, and are within 2^-36.
#pragma once

#include <cuda_fp16.h>

#include <cmath>

#include "doppio/kernels/cuda/packs.cuh"

namespace doppio::detail::kernels::split {

inline constexpr float kLowScale = 2048;
inline constexpr int32 kTopExponent = 14;
inline constexpr int32 kLeastExponent = -13;

/// Scales are normal floats. The upper limit keeps floats that could round to infinity unsplit.
inline constexpr int32 kLeastScaleExponent = -126;
inline constexpr int32 kMostScaleExponent = 112;

/// Of a size, which is not negative: -127 for zero and subnormals, and 128 for infinity.
DOPPIO_DEVICE int32 ExponentOf(float size) { return (__float_as_int(size) >> 23) - 127; }

/// For exponents from -126 to 127.
DOPPIO_DEVICE float PowerOf2(int32 exponent) {
  return __uint_as_float(static_cast<uint32>(exponent + 127) << 23);
}

/// The exponent of the power of 2 that a group is divided by, given its largest size.
DOPPIO_DEVICE int32 ScaleExponent(float largest) {
  return largest == 0 ? 0 : ExponentOf(largest) - kTopExponent;
}

/// A key that orders floats by size, but puts zero last.
DOPPIO_DEVICE uint32 NonZeroKey(float x) { return 2 * __float_as_uint(x) - 1; }

/// Subnormals all count as tiny.
DOPPIO_DEVICE bool IsTiny(uint32 key, int32 scale_exponent) {
  return key < NonZeroKey(PowerOf2(Larger(scale_exponent + kLeastExponent, kLeastScaleExponent)));
}

/// The wide form multiplies floats by a power of 2, whose exponent is their *lift*. This one is
/// enough for any float.
inline constexpr int32 kMostLift = 23;

/// The lift that makes the last bit of the float with this key a normal float.
DOPPIO_DEVICE int32 LeastLift(uint32 least_key) {
  const auto biased_exponent = static_cast<int32>((least_key / 2 + 1) >> 23);
  return Smaller(Larger(kMostLift + 1 - biased_exponent, 0), kMostLift);
}

/// Two halves in each word.
struct Halves {
  uint32 high;
  uint32 low;
};

DOPPIO_DEVICE uint32 ToHalves(float first, float second) {
  const __half2 halves = __floats2half2_rn(first, second);
  return reinterpret_cast<const uint32&>(halves);
}

DOPPIO_DEVICE float2 FromHalves(uint32 word) {
  return __half22float2(reinterpret_cast<const __half2&>(word));
}

DOPPIO_DEVICE Halves Split(float2 x, float scale) {
  const float2 y = {x.x * scale, x.y * scale};
  const uint32 high = ToHalves(y.x, y.y);
  const float2 h = FromHalves(high);
  return {high, ToHalves((y.x - h.x) * kLowScale, (y.y - h.y) * kLowScale)};
}

DOPPIO_DEVICE float2 Join(Halves halves) {
  const float2 h = FromHalves(halves.high);
  const float2 l = FromHalves(halves.low);
  return {fmaf(l.x, 1 / kLowScale, h.x), fmaf(l.y, 1 / kLowScale, h.y)};
}

/// A slab of bits has the first float of each pair in one plane, and the second in the other.
DOPPIO_DEVICE Halves SplitBits(float2 x) { return {__float_as_uint(x.x), __float_as_uint(x.y)}; }

DOPPIO_DEVICE float2 JoinBits(Halves bits) {
  return {__uint_as_float(bits.high), __uint_as_float(bits.low)};
}

/// What a slab holds.
enum SlabKind : int16 {
  /// Halves of floats that are all within kDenseRange of the largest. Whichever of them meets the
  /// largest of a row of L, that term is 2^22 times what all the row's tiny floats can lose.
  kDense,
  kHalves,  ///< of floats that are not tiny
  kBits,    ///< of any floats
};

inline constexpr float kDenseRange = 0x1p21F;

/// A step's sum is far from overflow if the exponents of two scales add up to no more.
inline constexpr int32 kMostProductExponent = 88;

/// Follows a slab's planes. The quick form takes the rows of L whose scales have exponents from
/// `least` to `most`.
struct alignas(16) SlabHeader {
  SlabKind kind;
  int16 lift;
  int32 exponent;  ///< of the scale, which bits are not divided by
  int32 least;
  int32 most;

  /// The product of two scales must be a normal float.
  static DOPPIO_DEVICE SlabHeader Of(SlabKind kind, int32 exponent, uint32 least_key) {
    const auto lift = static_cast<int16>(LeastLift(least_key));
    if (kind == kBits) return {kind, lift, exponent, 1, 0};
    return {kind, lift, exponent, kLeastScaleExponent - Smaller(exponent, 0),
            Smaller(kMostScaleExponent, kMostProductExponent - exponent)};
  }

  /// The most that a row of L can be lifted by with no overflow; negative if the slab itself would
  /// overflow.
  DOPPIO_DEVICE int32 MostLift(int32 left_exponent) const {
    const int32 lifted = exponent + lift;
    if (lifted > kMostScaleExponent) return -1;
    return Smaller(Smaller(kMostScaleExponent, kMostProductExponent - lifted) - left_exponent,
                   kMostLift);
  }

  DOPPIO_DEVICE bool Admits(int32 left_exponent) const {
    return (left_exponent >= least) & (left_exponent <= most);
  }
};

}  // namespace doppio::detail::kernels::split
