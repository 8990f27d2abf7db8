/// Functors for Map. An argument named s is the destination's old value.
#pragma once

#include "doppio/kernels/ops/math.h"

namespace doppio::detail::ops {

struct Copy {
  template <class T>
  DOPPIO_HD T operator()(T x) const {
    return x;
  }
};

template <class T>
struct Constant {
  T value;
  DOPPIO_HD T operator()() const { return value; }
};

template <class T>
struct AddConstant {
  T value;
  DOPPIO_HD T operator()(T x) const { return x + value; }
};

template <class T>
struct Scale {
  T factor;
  DOPPIO_HD T operator()(T x) const { return x * factor; }
};

struct Invert {
  template <class T>
  DOPPIO_HD T operator()(T x) const {
    return T(1) / x;
  }
};

struct Multiply {
  template <class T>
  DOPPIO_HD T operator()(T x, T y) const {
    return x * y;
  }
};

struct Divide {
  template <class T>
  DOPPIO_HD T operator()(T x, T y) const {
    return x / y;
  }
};

/// A NaN in x stays.
struct Maximum {
  template <class T>
  DOPPIO_HD T operator()(T x, T y) const {
    return Larger(x, y);
  }
};

struct Minimum {
  template <class T>
  DOPPIO_HD T operator()(T x, T y) const {
    return Smaller(x, y);
  }
};

/// x held between two bounds; NaN stays.
template <class T>
struct Clamp {
  T low;
  T high;
  DOPPIO_HD T operator()(T x) const { return Smaller(Larger(x, low), high); }
};

template <class T>
struct AddScaled {
  T alpha;
  T beta;
  template <class Other>
  DOPPIO_HD T operator()(T s, Other x) const {
    return beta * s + alpha * static_cast<T>(x);
  }
};

template <class T>
struct AddProduct {
  T alpha;
  T beta;
  DOPPIO_HD T operator()(T s, T x, T y) const { return beta * s + alpha * x * y; }
};

/// 1 / (1 + e^-x)
struct Sigmoid {
  template <class T>
  DOPPIO_HD T operator()(T x) const {
    return T(1) / (T(1) + math::Exp(-x));
  }
};

/// The derivative e at a sigmoid's output y, taken back to its input.
struct DiffSigmoid {
  template <class T>
  DOPPIO_HD T operator()(T y, T e) const {
    return e * y * (T(1) - y);
  }
};

struct Tanh {
  template <class T>
  DOPPIO_HD T operator()(T x) const {
    return math::Tanh(x);
  }
};

struct DiffTanh {
  template <class T>
  DOPPIO_HD T operator()(T y, T e) const {
    return e * (T(1) - y * y);
  }
};

struct Heaviside {
  template <class T>
  DOPPIO_HD T operator()(T x) const {
    return x > T(0) ? T(1) : T(0);
  }
};

struct IsEqual {
  template <class T>
  DOPPIO_HD T operator()(T x, T y) const {
    return x == y ? T(1) : T(0);
  }
};

struct Exp {
  template <class T>
  DOPPIO_HD T operator()(T x) const {
    return math::Exp(x);
  }
};

struct Log {
  template <class T>
  DOPPIO_HD T operator()(T x) const {
    return math::Log(x);
  }
};

template <class T>
struct Pow {
  T power;
  DOPPIO_HD T operator()(T x) const { return math::Pow(x, power); }
};

/// |x|^p, negated where x is negative if `keep_sign`.
template <class T>
struct PowAbs {
  T power;
  bool keep_sign;
  DOPPIO_HD T operator()(T x) const {
    const T sign = keep_sign ? T(-1) : T(1);
    return math::Pow(math::Abs(x), power) * (x < T(0) ? sign : T(1));
  }
};

/// log(1 + e^x), and x itself beyond 10, as in Kaldi.
struct SoftHinge {
  template <class T>
  DOPPIO_HD T operator()(T x) const {
    const T y = math::Log1p(math::Exp(Smaller(x, T(10))));
    return x > T(10) ? x : y;
  }
};

/// e^x, with x held between two bounds; NaN counts as the lower.
template <class T>
struct ExpLimited {
  T low;
  T high;
  DOPPIO_HD T operator()(T x) const { return math::Exp(Smaller(Larger(low, x), high)); }
};

struct ExpSpecial {
  template <class T>
  DOPPIO_HD T operator()(T x) const {
    const T y = math::Exp(Smaller(x, T(0)));
    return x < T(0) ? y : x + T(1);
  }
};

/// a b / c, or a where c is 0.
struct ScaleByRatio {
  template <class T>
  DOPPIO_HD T operator()(T a, T b, T c) const {
    const T scaled = a * (b / c);
    return c == T(0) ? a : scaled;
  }
};

/// e times the slope on x's side of 0.
struct ScaleBySlope {
  template <class T>
  DOPPIO_HD T operator()(T x, T e, T positive, T other) const {
    return e * (x > T(0) ? positive : other);
  }
};

struct MultiplyUnlessSkipped {
  template <class T>
  DOPPIO_HD T operator()(T s, T x, int32 index) const {
    return s * (index < 0 ? T(1) : x);
  }
};

template <class T>
struct Replace {
  T from;
  T to;
  DOPPIO_HD T operator()(T x) const { return x == from ? to : x; }
};

/// x, moved out to a distance of epsilon from 0.
template <class T>
struct EnsureNonzero {
  T epsilon;
  DOPPIO_HD T operator()(T x) const {
    const T moved = x >= T(0) ? epsilon : -epsilon;
    return math::Abs(x) < epsilon ? moved : x;
  }
};

}  // namespace doppio::detail::ops
