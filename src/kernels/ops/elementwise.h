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

}  // namespace doppio::detail::ops
