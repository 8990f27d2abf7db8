/// Scalar functions for functors, in the precision of their argument.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "doppio/base/types.h"
#include "doppio/kernels/ops/exp.h"

// glibc has vector forms of these in libmvec, but tells the compiler only under -ffast-math.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__CUDA_ARCH__) && !defined(__clang__)
#define DOPPIO_VECTOR_FORM extern "C" __attribute__((simd("notinbranch")))
#define DOPPIO_VECTOR_FORMS(name)                   \
  DOPPIO_VECTOR_FORM float name##f(float) noexcept; \
  DOPPIO_VECTOR_FORM double name(double) noexcept;
DOPPIO_VECTOR_FORMS(cos)
DOPPIO_VECTOR_FORMS(sin)
DOPPIO_VECTOR_FORMS(exp)
DOPPIO_VECTOR_FORMS(log)
DOPPIO_VECTOR_FORM float powf(float, float) noexcept;
DOPPIO_VECTOR_FORM double pow(double, double) noexcept;
#if __GLIBC_PREREQ(2, 35)
DOPPIO_VECTOR_FORMS(erf)
DOPPIO_VECTOR_FORMS(expm1)
DOPPIO_VECTOR_FORMS(log1p)
DOPPIO_VECTOR_FORMS(tanh)
#endif
#undef DOPPIO_VECTOR_FORMS
#undef DOPPIO_VECTOR_FORM
#endif

namespace doppio::detail::math {

template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();

/// The ends of a type: its infinities, if it has them.
template <class T>
inline constexpr T kHighest = std::is_integral_v<T> ? std::numeric_limits<T>::max() : kInfinity<T>;
template <class T>
inline constexpr T kLowest = std::is_integral_v<T> ? std::numeric_limits<T>::min() : -kInfinity<T>;

template <class T>
inline constexpr T kLowestFinite = std::numeric_limits<T>::lowest();

DOPPIO_HD float Abs(float x) { return fabsf(x); }
DOPPIO_HD double Abs(double x) { return fabs(x); }
DOPPIO_HD float Cos(float x) { return cosf(x); }
DOPPIO_HD double Cos(double x) { return cos(x); }
DOPPIO_HD float Log(float x) { return logf(x); }
DOPPIO_HD double Log(double x) { return log(x); }
DOPPIO_HD float Log1p(float x) { return log1pf(x); }
DOPPIO_HD double Log1p(double x) { return log1p(x); }
DOPPIO_HD float Pow(float x, float p) { return powf(x, p); }
DOPPIO_HD double Pow(double x, double p) { return pow(x, p); }
DOPPIO_HD float Sqrt(float x) { return sqrtf(x); }
DOPPIO_HD double Sqrt(double x) { return sqrt(x); }
DOPPIO_HD float Tanh(float x) { return tanhf(x); }
DOPPIO_HD double Tanh(double x) { return tanh(x); }

/// 1 or -1; 0 and NaN give themselves.
template <class T>
DOPPIO_HD T Sign(T x) {
  const T unless_positive = x < T(0) ? T(-1) : x;
  return x > T(0) ? T(1) : unless_positive;
}

}  // namespace doppio::detail::math
