/// The checks of a fused call that the compiler makes. Each says what is wrong, and its caller then
/// compiles nothing more, so that there is only one error.
#pragma once

#include "doppio/fused/functors.h"
#include "doppio/fused/inputs.h"

namespace doppio::detail::fused {

template <class Argument>
using ValueOf = typename InputOf<Argument>::Value;

/// Whether the inputs can be used in that space, by a call on vectors or on matrices.
template <class Space, bool kOnVectors, class... In>
constexpr bool CheckKinds() {
  constexpr bool kKnown = (!kIsOfKind<In, Kind::kUnknown> && ...);
  static_assert(kKnown,
                "doppio::fused: an input must be a dense matrix, a vector, a CuScalar, "
                "Transposed(A), RowVector(v) or ColVector(v); a plain number goes in the functor");
  constexpr bool kInSpace = (std::is_same_v<typename InputOf<In>::Space, Space> && ...);
  static_assert(!kKnown || kInSpace, "doppio::fused: a call cannot mix host and Cu classes");
  constexpr bool kAlike = kOnVectors ? (kIsOfKind<In, Kind::kVector, Kind::kScalar> && ...)
                                     : (!kIsOfKind<In, Kind::kVector> && ...);
  static_assert(!kKnown || kAlike,
                "doppio::fused: beside matrices, write a vector as RowVector(v) or ColVector(v)");
  return kKnown && kInSpace && kAlike;
}

template <class... In>
inline constexpr bool kHasMatrix = (kIsOfKind<In, Kind::kMatrix, Kind::kTransposed> || ...);

/// As CheckKinds, for a reduction, whose shape is that of its inputs.
template <class Space, bool kOnVectors, class... In>
constexpr bool CheckReducedKinds() {
  if constexpr (CheckKinds<Space, kOnVectors, In...>()) {
    constexpr bool kHasShape =
        kOnVectors ? (kIsOfKind<In, Kind::kVector> || ...) : kHasMatrix<In...>;
    static_assert(kHasShape, "doppio::fused: this reduction needs a matrix among its inputs");
    return kHasShape;
  } else {
    return false;
  }
}

template <class Space, class Reducer, class Functor, class... In>
constexpr bool CheckTotal() {
  if constexpr (CheckReducedKinds<Space, !kHasMatrix<In...>, In...>()) {
    return CheckReduction<Reducer, Functor, ValueOf<In>...>();
  } else {
    return false;
  }
}

/// Whether a reduction's result can be stored as a Real.
template <class Real, class Reducer, class Functor, class... In>
constexpr bool CheckStoredReduction() {
  if constexpr (CheckReduction<Reducer, Functor, ValueOf<In>...>()) {
    using State = typename RuleOf<Reducer, Functor, ValueOf<In>...>::State;
    constexpr bool kConverts = std::is_constructible_v<Real, State>;
    static_assert(kConverts, "doppio::fused: to be stored, a State must convert to a number");
    return kConverts;
  } else {
    return false;
  }
}

}  // namespace doppio::detail::fused
