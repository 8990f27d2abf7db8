/// Functors for Map that read or write integers.
#pragma once

#include "doppio/kernels/operands.h"
#include "doppio/kernels/ops/math.h"

namespace doppio::detail::ops {

struct Sequence {
  int32 base;
  DOPPIO_HD int32 operator()(Position at) const { return base + at.col; }
};

/// The nearest multiple of `step` that I can hold, and 0 for NaN. With a step of 0, [x > 0].
template <class I>
struct Quantize {
  float step;
  DOPPIO_HD int32 operator()(float x) const {
    const float steps =
        Smaller<float>(Larger<float>(x / step, math::kLowest<I>), math::kHighest<I>);
    const float nearest = rintf(steps == steps ? steps : 0);
    const float sign = x > 0 ? 1 : 0;
    return static_cast<int32>(step == 0 ? sign : nearest);
  }
};

struct Dequantize {
  float step;
  template <class I>
  DOPPIO_HD float operator()(I steps) const {
    return static_cast<float>(steps) * step;
  }
};

}  // namespace doppio::detail::ops
