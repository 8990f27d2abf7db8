/// Objectives, regularisers and step sizes.
#pragma once

#include "doppio/kernels/ops/reductions.h"

namespace doppio::detail::ops {

/// For ForEach along one row: takes the logarithm of y(i, labels[i]), then 1 from that element.
template <class T>
struct DiffXent {
  View<T> y;
  const int32* labels;
  T* logs;
  DOPPIO_HD void operator()(int32 /*r*/, int32 i) const {
    T& probability = y.Row(i)[labels[i]];
    logs[i] = math::Log(Larger(probability, T(1e-20)));
    probability -= T(1);
  }
};

/// sum w log p
template <class T>
struct SumOfWeightedLogs : Sum<double> {
  DOPPIO_HD double operator()(T w, T p) const { return w * math::Log(p); }
};

/// For ForEach: moves each weight by l1 towards 0. One that the coming update would take across 0
/// stops there, and loses its gradient.
template <class T>
struct RegularizeL1 {
  View<T> weights;
  View<T> gradients;
  T l1;
  T rate;
  DOPPIO_HD void operator()(int32 r, int32 c) const {
    T& w = weights.Row(r)[c];
    T& g = gradients.Row(r)[c];
    if (w == T(0)) return;
    const T pull = w < T(0) ? -l1 : l1;
    const bool crosses = (w - rate * g - pull > T(0)) != (w > T(0));
    w = crosses ? T(0) : w - pull;
    g = crosses ? T(0) : g;
  }
};

}  // namespace doppio::detail::ops
