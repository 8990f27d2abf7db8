/// Softmax and its relatives. The maximum is subtracted first, so nothing overflows.
#pragma once

#include "doppio/kernels/ops/reductions.h"
#include "kernels/ops/elementwise.h"

namespace doppio::detail::ops {

/// Here and in ScaledExp, no x may be above the peak.
template <class T>
struct SumOfExps : Sum<T> {
  T peak;
  DOPPIO_HD T operator()(T x) const { return math::ExpOfNegative(x - peak); }
};

/// The same for any peak, without the terms below a cutoff.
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
  DOPPIO_HD T operator()(T x) const { return math::ExpOfNegative(x - peak) * scale; }
};

/// In two steps, since a large peak would swallow the logarithm.
template <class T>
struct SubtractLogSum {
  T peak;
  T log_sum;
  DOPPIO_HD T operator()(T x) const { return (x - peak) - log_sum; }
};

/// The largest x and the sum of e^(x - that) in one pass, for one exponential a term.
template <class T>
struct PeakAndSum {
  struct State {
    T peak;
    T sum;
  };
  static DOPPIO_HD State Identity() { return {math::kLowestFinite<T>, T(0)}; }
  static DOPPIO_HD State Merge(State a, State b) {
    const T fall = math::ExpOfNegative(-math::Abs(a.peak - b.peak));
    const bool rises = b.peak > a.peak;
    return {rises ? b.peak : a.peak, (rises ? a.sum : b.sum) * fall + (rises ? b.sum : a.sum)};
  }
  static constexpr bool kMergesInSteps = true;
  template <class Reduce>
  static DOPPIO_HD State MergeInSteps(State own, Reduce reduce) {
    const T peak = reduce(Max<T>{}, own.peak);
    return {peak,
            reduce(Sum<T>{}, own.sum == 0 ? T(0) : own.sum * math::ExpOfNegative(own.peak - peak))};
  }
  /// An infinite peak spoils the sum, as it does in two passes. Terms are only merged into totals,
  /// whose peak is never -inf.
  DOPPIO_HD State operator()(T x) const { return {x, x < math::kInfinity<T> ? T(1) : x - x}; }
};

/// The largest x in this part of a row. It is finite, or a part that is all -inf would give NaN.
template <class T, class Row>
DOPPIO_HD T PeakOfPart(const Row& row) {
  return Larger(row.ReducePart(Max<T>{}, Max<T>{}), math::kLowestFinite<T>);
}

/// e^x / sum e^x
template <class T>
struct Softmax {
  template <class Row>
  DOPPIO_HD void operator()(const Row& row) const {
    const T own = PeakOfPart<T>(row);
    const auto exps = row.Through(SumOfExps<T>{{}, own});
    const auto [peak, sum] = row.Join(PeakAndSum<T>{}, {own, exps.ReducePart(Sum<T>{}, Sum<T>{})});
    exps.Store(Scale<T>{(own == peak ? T(1) : math::ExpOfNegative(own - peak)) / sum});
  }
};

/// x - log sum e^x
template <class T>
struct LogSoftmax {
  template <class Row>
  DOPPIO_HD void operator()(const Row& row) const {
    const T own = PeakOfPart<T>(row);
    const auto [peak, sum] =
        row.Join(PeakAndSum<T>{}, {own, row.ReducePart(Sum<T>{}, SumOfExps<T>{{}, own})});
    row.Store(SubtractLogSum<T>{peak, math::Log(sum)});
  }
};

/// For ForEach at one position: turns a PeakAndSum into the functor that ends a softmax.
template <class T, class Ending>
struct PrepareEnding {
  const typename PeakAndSum<T>::State* total;
  Ending* ending;
  DOPPIO_HD void operator()(int32 /*r*/, int32 /*c*/) const {
    const bool takes_log = std::is_same_v<Ending, SubtractLogSum<T>>;
    *ending = {total->peak, takes_log ? math::Log(total->sum) : T(1) / total->sum};
  }
};

/// For a functor that is itself an operand.
struct Apply {
  template <class T, class Op>
  DOPPIO_HD T operator()(T x, Op op) const {
    return op(x);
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
