/// Softmax and its relatives. The maximum is subtracted first, so nothing overflows.
#pragma once

#include "doppio/kernels/ops/reductions.h"

namespace doppio::detail::ops {

template <class T>
struct SumOfExps : Sum<T> {
  T peak;
  DOPPIO_HD T operator()(T x) const { return math::Exp(x - peak); }
};

/// The same, without the terms below a cutoff.
template <class T>
struct SumOfLargeExps : Sum<T> {
  T peak;
  T cutoff;
  DOPPIO_HD T operator()(T x) const {
    const T term = math::Exp(x - peak);
    return x < cutoff ? T(0) : term;
  }
};

template <class T>
struct ScaledExp {
  T peak;
  T scale;
  DOPPIO_HD T operator()(T x) const { return math::Exp(x - peak) * scale; }
};

/// In two steps, since a large peak would swallow the logarithm.
template <class T>
struct SubtractLogSum {
  T peak;
  T log_sum;
  DOPPIO_HD T operator()(T x) const { return (x - peak) - log_sum; }
};

/// e^x / sum e^x
template <class T>
struct Softmax {
  template <class Row>
  DOPPIO_HD void operator()(const Row& row) const {
    const T peak = row.Reduce(Max<T>{}, Max<T>{});
    const T sum = row.Reduce(Sum<T>{}, SumOfExps<T>{{}, peak});
    row.Store(ScaledExp<T>{peak, T(1) / sum});
  }
};

/// x - log sum e^x
template <class T>
struct LogSoftmax {
  template <class Row>
  DOPPIO_HD void operator()(const Row& row) const {
    const T peak = row.Reduce(Max<T>{}, Max<T>{});
    const T sum = row.Reduce(Sum<T>{}, SumOfExps<T>{{}, peak});
    row.Store(SubtractLogSum<T>{peak, math::Log(sum)});
  }
};

/// y (e - y . e), from the output y and the derivative e there.
template <class T>
struct DiffSoftmax {
  template <class Row>
  DOPPIO_HD void operator()(const Row& row) const {
    const T dot = row.Reduce(Sum<T>{}, SumOfProducts<T>{});
    row.Store([dot](T y, T e) { return y * (e - dot); });
  }
};

/// e - exp(y) sum e
template <class T>
struct DiffLogSoftmax {
  template <class Row>
  DOPPIO_HD void operator()(const Row& row) const {
    const T sum = row.Reduce(Sum<T>{}, [](T /*y*/, T e) { return e; });
    row.Store([sum](T y, T e) { return e - math::Exp(y) * sum; });
  }
};

}  // namespace doppio::detail::ops
