/// Scaling each row x, of width D, to a root mean square rho. Throughout,
///     m = max(x . x / (D rho^2), 2^-66)    and    f = m^(-1/2).
#pragma once

#include "doppio/kernels/ops/reductions.h"

namespace doppio::detail::ops {

template <class T>
inline constexpr T kSquareFloor = T(0x1p-66);

/// f x
template <class T>
struct Normalize {
  T inverse_target;  ///< 1 / (D rho^2)
  template <class Row>
  DOPPIO_HD void operator()(const Row& row) const {
    const T m = row.Reduce(Sum<T>{}, SumOfSquares<T>{}) * inverse_target;
    const T f = T(1) / math::Sqrt(Larger(m, kSquareFloor<T>));
    row.Store([f](T x) { return f * x; });
  }
};

/// Finishes x . x as log(rho / f).
template <class T>
struct AssignLogRms {
  T inverse_target;
  T log_rho;
  DOPPIO_HD void operator()(T squares, T* out) const {
    *out = log_rho + T(0.5) * math::Log(Larger(squares * inverse_target, kSquareFloor<T>));
  }
};

/// f e - f^3 (e . x) x / (D rho^2), without the second term where m is at its floor.
template <class T>
struct DiffNormalize {
  T inverse_target;
  bool add;
  template <class Row>
  DOPPIO_HD void operator()(const Row& row) const {
    const T m = row.Reduce(Sum<T>{}, [](T x, T /*e*/) { return x * x; }) * inverse_target;
    const T dot = row.Reduce(Sum<T>{}, SumOfProducts<T>{});
    const T f = T(1) / math::Sqrt(Larger(m, kSquareFloor<T>));
    const T pull = m <= kSquareFloor<T> ? T(0) : dot * inverse_target / m;
    row.Store([f, pull](T x, T e) { return f * (e - pull * x); }, add);
  }
};

/// Adds e x / max(x . x, floor): the share of the derivative e at the column log(rho / f).
template <class T>
struct AddDiffLogRms {
  T floor;
  template <class Row>
  DOPPIO_HD void operator()(const Row& row) const {
    const T squares = row.Reduce(Sum<T>{}, [](T x, T /*e*/) { return x * x; });
    const T inverse = T(1) / Larger(squares, floor);
    row.Store([inverse](T x, T e) { return e * (x * inverse); }, /*add=*/true);
  }
};

}  // namespace doppio::detail::ops
