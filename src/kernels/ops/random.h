/// Functors for Map that draw the number belonging to a position, so that neither the device, the
/// stride nor the thread count changes it.
#pragma once

#include "doppio/base/random.h"
#include "doppio/kernels/operands.h"
#include "doppio/kernels/ops/math.h"

namespace doppio::detail::ops {

DOPPIO_HD RandomBits BitsAt(const RandomSource& source, Position at) {
  return source.Stream().At(static_cast<uint64>(at.row) << 32 | static_cast<uint64>(at.col));
}

/// Strictly between 0 and 1, with no rounding.
template <class T>
DOPPIO_HD T ToUnitInterval(uint64 bits) {
  constexpr int kBits = std::numeric_limits<T>::digits - 1;
  using Integer = std::conditional_t<(kBits < 32), int32, int64>;  // AVX2 converts only the first.
  return (static_cast<T>(static_cast<Integer>(bits >> (64 - kBits))) + T(0.5)) /
         static_cast<T>(int64{1} << kBits);
}

template <class T>
struct Uniform {
  RandomSource source;
  DOPPIO_HD T operator()(Position at) const { return ToUnitInterval<T>(BitsAt(source, at).low); }
};

/// N(0, 1), by the Box-Muller transform.
template <class T>
struct Gaussian {
  RandomSource source;
  DOPPIO_HD T operator()(Position at) const {
    const RandomBits bits = BitsAt(source, at);
    return math::Sqrt(T(-2) * math::Log(ToUnitInterval<T>(bits.low))) *
           math::Cos(T(2 * M_PI) * ToUnitInterval<T>(bits.high));
  }
};

/// 1 with the probability p, else 0.
template <class T>
struct Bernoulli {
  Uniform<T> uniform;
  DOPPIO_HD T operator()(T p, Position at) const { return p > uniform(at) ? T(1) : T(0); }
};

template <class T>
struct AddNoise {
  Gaussian<T> gaussian;
  T scale;
  DOPPIO_HD T operator()(T x, Position at) const { return x + scale * gaussian(at); }
};

}  // namespace doppio::detail::ops
