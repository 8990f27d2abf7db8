/// Sparse matrices on the device.
#pragma once

#include "doppio/cudamatrix/cu-matrix.h"
#include "doppio/matrix/sparse-matrix.h"

namespace doppio {

/// A sparse matrix on the device. Its methods are in matrix/sparse-ops.h.
template <class Real>
class DOPPIO_API CuSparseMatrix : public SparseOps<Real, detail::Device> {
 public:
  using SparseOps<Real, detail::Device>::SparseOps;

  CuSparseMatrix& operator=(const SparseMatrix<Real>& a) {
    this->CopyFromSmat(a);
    return *this;
  }
};

}  // namespace doppio
