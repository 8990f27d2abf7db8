/// Packed matrices on the device. Their methods are in matrix/packed-ops.h.
#pragma once

#include "doppio/cudamatrix/cu-matrix.h"
#include "doppio/matrix/packed-matrix.h"

namespace doppio {

template <class Real>
using CuPackedMatrix = PackedOps<Real, detail::Device>;

/// Symmetric.
template <class Real>
class DOPPIO_API CuSpMatrix : public SpOps<Real, detail::Device> {
 public:
  using SpOps<Real, detail::Device>::SpOps;

  CuValue<Real> operator()(MatrixIndexT r, MatrixIndexT c) { return this->Address(r, c); }
  Real operator()(MatrixIndexT r, MatrixIndexT c) const {
    return CuValue<Real>(this->Address(r, c));
  }

  /// As for the full matrix.
  bool IsUnit(Real tolerance = 0.001) const { return CuMatrix<Real>(*this).IsUnit(tolerance); }
};

/// Lower triangular.
template <class Real>
class DOPPIO_API CuTpMatrix : public TpOps<Real, detail::Device> {
 public:
  using TpOps<Real, detail::Device>::TpOps;
};

}  // namespace doppio
