/// Objectives, regularisers and step sizes.
#pragma once

#include "doppio/kernels/ops/reductions.h"

namespace doppio::detail::ops {

/// The derivative of log y(label) with respect to y.
struct DiffLogLikelihood {
  template <class T>
  DOPPIO_HD T operator()(T y, int32 label, Position at) const {
    const T inverse = T(1) / y;
    return at.col == label ? inverse : T(0);
  }
};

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

/// gamma: what restores the Frobenius norm of a preconditioned matrix, from its squares.
template <class T>
DOPPIO_HD T RestoringScale(T before, T after) {
  return after == T(0) ? T(1) : math::Sqrt(before / after);
}

/// Fills a vector with the factor of the update G' A. The operands are the squared row norms of the
/// inputs A and derivatives G, before and after preconditioning. The factor is the rate times both
/// gammas, lowered where it times sum |A_n| |G_n| would pass the limit (0 for none).
template <class T>
struct StepSize {
  T rate;
  T limit;
  template <class Row>
  DOPPIO_HD void operator()(const Row& row) const {
    const Sum<T> sum;
    const T factor = rate *
                     RestoringScale(row.Reduce(sum, [](T before, T, T, T) { return before; }),
                                    row.Reduce(sum, [](T, T after, T, T) { return after; })) *
                     RestoringScale(row.Reduce(sum, [](T, T, T before, T) { return before; }),
                                    row.Reduce(sum, [](T, T, T, T after) { return after; }));
    const T change =
        factor * row.Reduce(sum, [](T, T a, T, T g) { return math::Sqrt(a) * math::Sqrt(g); });
    T step = limit > T(0) && change > limit ? factor * (limit / change) : factor;
    // A change that is not finite must not pass for a step of 0: NaN shows in the next objective.
    if (!(change < math::kInfinity<T>)) step = change - change;
    row.Store([step](T, T, T, T) { return step; });
  }
};

}  // namespace doppio::detail::ops
