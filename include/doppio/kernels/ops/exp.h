/// e^x, within 1.5 units in the last place. It is written out since it has no branch or call: the
/// CPU loops vectorise it, and on the GPU it takes half the instructions of CUDA's own in double.
#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "doppio/base/types.h"

namespace doppio::detail::math {

/// 1 / k!, from k = 2 on. From constant memory a GPU takes them with no instruction of their own.
#ifdef __CUDA_ARCH__
#define DOPPIO_TABLE static __constant__
#else
#define DOPPIO_TABLE inline constexpr
#endif
DOPPIO_TABLE double kInverseFactorials[] = {
    1.0 / 2,     1.0 / 6,      1.0 / 24,      1.0 / 120,      1.0 / 720,       1.0 / 5040,
    1.0 / 40320, 1.0 / 362880, 1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800};
#undef DOPPIO_TABLE

template <class To, class From>
DOPPIO_HD To BitCast(From from) {
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

/// With x = n log 2 + r, it is 2^n times the Taylor series of e^r.
template <bool kMayBePositive, class T>
DOPPIO_HD T ExpBySeries(T x) {
  constexpr bool kFloat = std::is_same_v<T, float>;
  using Bits = std::conditional_t<kFloat, uint32, uint64>;
  constexpr int kFraction = kFloat ? 23 : 52;
  constexpr Bits kBias = kFloat ? 127 : 1023;
  constexpr int kTerms = kFloat ? 6 : 12;
  constexpr T kLimit = kFloat ? 105 : 746;  // Beyond it the result is 0 or infinite anyway.
  // The first part of log 2 is short, so that n times it is exact.
  constexpr T kLog2High = kFloat ? 0x1.62e4p-1 : 0x1.62e42feep-1;
  constexpr T kLog2Low = kFloat ? 0x1.7f7d1cf79abcap-20 : 0x1.a39ef35793c76p-33;
  // 2^n comes in two factors, each of which is normal even where the result is not. They are its
  // halves, or if n is never positive, 2^(n + 64) and kLower.
  constexpr T kLower = 0x1p-64;
  // Adding this rounds to an integer, and leaves the sum of their exponents' bits in the low bits.
  constexpr T kShift = T(Bits{3} << (kFraction - 1)) + T(kMayBePositive ? 2 * kBias : kBias + 64);

  x = Larger(x, -kLimit);
  if (kMayBePositive) x = Smaller(x, kLimit);
  const T shifted = x * T(M_LOG2E) + kShift;
  const T n = shifted - kShift;
  const T r = (x - n * kLog2High) - n * kLog2Low;
  T series = static_cast<T>(kInverseFactorials[kTerms - 1]);
  DOPPIO_UNROLL
  for (int k = kTerms - 2; k >= 0; --k) series = series * r + static_cast<T>(kInverseFactorials[k]);
  series = series * r + 1;
  const Bits both = BitCast<Bits>(shifted);
  if (kMayBePositive) {
    const Bits half = both >> 1;
    return (series * r + 1) * BitCast<T>(half << kFraction) *
           BitCast<T>((both - half) << kFraction);
  }
  return (series * (r * kLower) + kLower) * BitCast<T>(both << kFraction);
}

DOPPIO_HD double Exp(double x) { return ExpBySeries<true>(x); }

DOPPIO_HD float Exp(float x) {
#ifdef __CUDA_ARCH__
  return expf(x);
#else
  return ExpBySeries<true>(x);
#endif
}

/// The same bits in fewer steps, for an x that is not above 0.
template <class T>
DOPPIO_HD T ExpOfNegative(T x) {
#ifdef __CUDA_ARCH__
  return std::is_same_v<T, float> ? Exp(x) : ExpBySeries<false>(x);
#else
  return ExpBySeries<false>(x);
#endif
}

}  // namespace doppio::detail::math
