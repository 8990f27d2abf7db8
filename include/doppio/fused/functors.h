/// The reducers of fused calls, and what fits a user's functors to the engines.
#pragma once

#include <type_traits>
#include <utility>

#include "doppio/kernels/ops/reductions.h"

namespace doppio {
namespace detail::fused {

template <template <class> class Rule>
struct BuiltIn {};

}  // namespace detail::fused

namespace fused {

/// These reduce terms of float or double in that type, and integers and bools as int64. Max and Min
/// pass over NaN.
using Sum = detail::fused::BuiltIn<detail::ops::Sum>;
using Max = detail::fused::BuiltIn<detail::ops::Max>;
using Min = detail::fused::BuiltIn<detail::ops::Min>;

/// e^x in float or double, as doppio's own calls compute it. Every compiler vectorises it.
using detail::math::Exp;

}  // namespace fused

namespace detail::fused {

/// What has the State, Identity and Merge for terms of that type; void if the reducer is none.
template <class Reducer, class Term, class = void>
struct RuleFor {
  using Type = void;
};
template <class Reducer, class Term>
struct RuleFor<Reducer, Term,
               std::void_t<typename Reducer::State,
                           decltype(Reducer::Merge(Reducer::Identity(), Reducer::Identity()))>> {
  using Type = Reducer;
};
template <template <class> class Rule, class Term>
struct RuleFor<BuiltIn<Rule>, Term> {
  using Type = Rule<std::conditional_t<std::is_floating_point_v<Term>, Term, int64>>;
};

/// Whether a functor takes such values, and gives a Result unless that is void. It works as those
/// of checks.h do.
template <class Functor, class Result, class... Values>
DOPPIO_HD constexpr bool CheckFunctor() {
  constexpr bool kIsObject = std::is_class_v<Functor> && std::is_trivially_copyable_v<Functor>;
  static_assert(kIsObject,
                "doppio::fused: the functor must be a struct of plain data, since it is copied to "
                "the GPU and into graphs");
  constexpr bool kTakes = std::is_invocable_v<const Functor&, Values...>;
  static_assert(kTakes,
                "doppio::fused: the functor needs a const operator() that takes one number from "
                "each input");
  constexpr bool kGives = std::is_invocable_r_v<Result, const Functor&, Values...>;
  static_assert(!kTakes || kGives,
                "doppio::fused: the functor must return a number, or the State of its reducer");
  return kIsObject && kGives;
}

template <class Reducer, class Functor, class... Values>
using RuleOf =
    typename RuleFor<Reducer, std::decay_t<std::invoke_result_t<const Functor&, Values...>>>::Type;

template <class Reducer, class Functor, class... Values>
DOPPIO_HD constexpr bool CheckReduction() {
  constexpr bool kIsReducer = !std::is_void_v<typename RuleFor<Reducer, float>::Type>;
  static_assert(kIsReducer,
                "doppio::fused: the reducer must be Sum{}, Max{}, Min{}, or a struct with a State "
                "and static functions Identity() and Merge(a, b)");
  if constexpr (kIsReducer) {
    using State = typename RuleFor<Reducer, float>::Type::State;
    constexpr bool kFits =
        std::is_trivial_v<State> && sizeof(State) % 4 == 0 && sizeof(State) <= 16;
    static_assert(kFits,
                  "doppio::fused: a reducer's State must be 4, 8, 12 or 16 bytes of plain data, "
                  "with no default values");
    return CheckFunctor<Functor, State, Values...>() && kFits;
  } else {
    return false;
  }
}

/// A reducer as reductions.h describes it, whose terms are states already.
template <class Rule>
struct Merging {
  using State = typename Rule::State;
  using Reducer = Merging;
  static DOPPIO_HD State Identity() { return Rule::Identity(); }
  static DOPPIO_HD State Merge(State a, State b) { return Rule::Merge(a, b); }
  DOPPIO_HD State operator()(State partial) const { return partial; }
};

template <class Rule, class Functor>
struct Reducing : Merging<Rule> {
  Functor term;
  template <class... Values>
  DOPPIO_HD typename Rule::State operator()(Values... values) const {
    return static_cast<typename Rule::State>(term(values...));
  }
};

/// What a functor of MapRows is given. EngineRow is the CPU's row or the GPU's.
template <class EngineRow, class... Values>
class Row {
 public:
  DOPPIO_HD explicit Row(const EngineRow& row) : row_(row) {}

  DOPPIO_HD int32 NumCols() const { return row_.out.shape.cols; }

  /// The reduction of term(values...) over the row.
  template <class Reducer, class Term>
  DOPPIO_HD auto Reduce(Reducer /*reducer*/, Term term) const {
    if constexpr (CheckReduction<Reducer, Term, Values...>()) {
      using Rule = RuleOf<Reducer, Term, Values...>;
      const auto total = row_.Reduce(Merging<Rule>{}, Reducing<Rule, Term>{{}, term});
      return std::is_same_v<Rule, Reducer> ? row_.Agree(total) : total;
    } else {
      return 0.0F;
    }
  }

 private:
  const EngineRow& row_;
};

/// An op for the MapRows engine.
template <class Functor, class Real, class... Values>
struct OnRows {
  static constexpr bool kRowsMayDiverge = true;

  Functor functor;

  template <class EngineRow>
  DOPPIO_HD void operator()(const EngineRow& row) const {
    using Own = Row<EngineRow, Values...>;
    constexpr bool kTakesRow = std::is_invocable_v<const Functor&, const Own&>;
    static_assert(kTakesRow,
                  "doppio::fused: a functor of MapRows needs template <class Row> "
                  "DOPPIO_HD auto operator()(const Row& row) const");
    if constexpr (kTakesRow) {
      using Map = std::invoke_result_t<const Functor&, const Own&>;
      static_assert(std::is_class_v<Map>,
                    "doppio::fused: a functor of MapRows must return the lambda that maps its row");
      if constexpr (std::is_class_v<Map>) {
        if constexpr (CheckFunctor<Map, Real, Values...>()) row.Store(functor(Own(row)));
      }
    }
  }
};

}  // namespace detail::fused
}  // namespace doppio
