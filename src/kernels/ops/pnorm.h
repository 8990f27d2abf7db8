/// The p-norm y = (sum |x|^p)^(1/p), and its slope dy/dx.
#pragma once

#include "doppio/kernels/ops/reductions.h"

namespace doppio::detail::ops {

template <class T>
struct CountNonzero : Sum<T> {
  DOPPIO_HD T operator()(T x) const { return x != T(0) ? T(1) : T(0); }
};

template <class T>
struct SumOfAbs : Sum<T> {
  DOPPIO_HD T operator()(T x) const { return math::Abs(x); }
};

struct AssignSqrt {
  template <class T>
  DOPPIO_HD void operator()(T result, T* out) const {
    *out = math::Sqrt(result);
  }
};

/// sum (|x| / peak)^p. With peak the largest magnitude, no power overflows.
template <class T>
struct SumOfScaledPowers : Sum<T> {
  T p;
  DOPPIO_HD T operator()(T x, T peak) const { return math::Pow(math::Abs(x) / peak, p); }
};

/// Turns the peak in `out` into the norm. A peak of 0, infinity or NaN is the norm already.
template <class T>
struct ScaleByRoot {
  T inverse_p;
  DOPPIO_HD void operator()(T result, T* out) const {
    const T peak = *out;
    const T norm = peak * math::Pow(result, inverse_p);
    *out = peak > T(0) && peak < math::kInfinity<T> ? norm : peak;
  }
};

struct OneNormSlope {
  template <class T>
  DOPPIO_HD T operator()(T x, T /*y*/) const {
    return math::Sign(x);
  }
};

struct TwoNormSlope {
  template <class T>
  DOPPIO_HD T operator()(T x, T y) const {
    return x / y;
  }
};

struct MaxNormSlope {
  template <class T>
  DOPPIO_HD T operator()(T x, T y) const {
    return math::Abs(x) == y ? math::Sign(x) : T(0);
  }
};

/// sgn(x) (|x| / y)^(p - 1), and 0 at x = 0 even for p < 1.
template <class T>
struct AnyNormSlope {
  T p;
  DOPPIO_HD T operator()(T x, T y) const {
    const T slope = math::Sign(x) * math::Pow(math::Abs(x) / y, p - T(1));
    return x == T(0) ? T(0) : slope;
  }
};

/// One of the slopes above, or 0 where y = 0; times the derivative e at the output, if given.
template <class Slope>
struct DiffPnorm {
  Slope slope;
  template <class T>
  DOPPIO_HD T operator()(T x, T y, T e = T(1)) const {
    const T d = slope(x, y);
    return e * (y == T(0) ? T(0) : d);
  }
};

}  // namespace doppio::detail::ops
