/// Functors for the Reduce engines.
///
/// A *reducer* has a State, its Identity(), and a commutative Merge(). Its call operator makes a
/// State from the operands' values at one position; deriving from a reducer replaces that term.
/// A *finisher* writes a final State to its destination.
#pragma once

#include "doppio/kernels/operands.h"
#include "doppio/kernels/ops/math.h"

namespace doppio::detail::ops {

template <class T>
struct Sum {
  using State = T;
  using Reducer = Sum;
  static DOPPIO_HD T Identity() { return T(0); }
  static DOPPIO_HD T Merge(T a, T b) { return a + b; }
  DOPPIO_HD T operator()(T x) const { return x; }
};

/// Passes over NaN, as does Min.
template <class T>
struct Max {
  using State = T;
  using Reducer = Max;
  static DOPPIO_HD T Identity() { return math::kLowest<T>; }
  static DOPPIO_HD T Merge(T a, T b) { return Larger(a, b); }
  DOPPIO_HD T operator()(T x) const { return x; }
};

template <class T>
struct Min {
  using State = T;
  using Reducer = Min;
  static DOPPIO_HD T Identity() { return math::kHighest<T>; }
  static DOPPIO_HD T Merge(T a, T b) { return Smaller(a, b); }
  DOPPIO_HD T operator()(T x) const { return x; }
};

/// The largest magnitude, or NaN if there is one.
template <class T>
struct MaxAbs {
  using State = T;
  using Reducer = MaxAbs;
  static DOPPIO_HD T Identity() { return T(0); }
  static DOPPIO_HD T Merge(T a, T b) { return b != b ? b : Larger(a, b); }
  DOPPIO_HD T operator()(T x) const { return math::Abs(x); }
};

/// The first column that holds the maximum; -1 if all are NaN or -inf.
template <class T>
struct ArgMax {
  struct State {
    T value;
    int32 col;
  };
  using Reducer = ArgMax;
  static DOPPIO_HD State Identity() { return {-math::kInfinity<T>, -1}; }
  static DOPPIO_HD State Merge(State a, State b) {
    const bool second = (b.value > a.value) | ((b.value == a.value) & (b.col < a.col));
    return {second ? b.value : a.value, second ? b.col : a.col};
  }
  DOPPIO_HD State operator()(T x, Position at) const { return {x, at.col}; }
  DOPPIO_HD State operator()(State partial) const { return partial; }
};

template <class T>
struct SumOfSquares : Sum<T> {
  DOPPIO_HD T operator()(T x) const { return x * x; }
};

template <class T>
struct SumOfProducts : Sum<T> {
  template <class Other>
  DOPPIO_HD T operator()(T x, Other y) const {
    return x * static_cast<T>(y);
  }
};

template <class T>
struct SumOfSquaredDifferences : Sum<T> {
  DOPPIO_HD T operator()(T x, T y) const { return (x - y) * (x - y); }
};

/// |S - I|^2
template <class T>
struct SumOfSquaresFromUnit : Sum<T> {
  DOPPIO_HD T operator()(T x, Position at) const {
    const T difference = x - (at.row == at.col ? T(1) : T(0));
    return difference * difference;
  }
};

/// How many elements lie strictly outside two bounds.
template <class T>
struct CountOutside : Sum<int64> {
  T low;
  T high;
  DOPPIO_HD int64 operator()(T x) const { return x < low || x > high ? 1 : 0; }
};

struct Assign {
  template <class State, class T>
  DOPPIO_HD void operator()(State result, T* out) const {
    *out = static_cast<T>(result);
  }
};

struct AssignCol {
  template <class State>
  DOPPIO_HD void operator()(State result, int32* out) const {
    *out = result.col;
  }
};

/// out = beta * out + alpha * result; with beta = 0 the old value is not read.
template <class T>
struct Blend {
  T alpha;
  T beta;
  DOPPIO_HD void operator()(T result, T* out) const {
    *out = beta == T(0) ? alpha * result : beta * *out + alpha * result;
  }
};

/// For ForEach at one position: finishes a total that lies in memory.
template <class Finish, class T, class State = T>
struct Finishing {
  Finish finish;
  const State* total;
  T* out;
  DOPPIO_HD void operator()(int32 /*r*/, int32 /*c*/) const { finish(*total, out); }
};

}  // namespace doppio::detail::ops
