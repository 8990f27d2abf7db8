/// Matrices on the device: the GPU once CuDevice has selected one, until then the host. Their
/// methods are in matrix/matrix-ops.h and matrix/owners.h.
#pragma once

#include "doppio/cudamatrix/cu-vector.h"
#include "doppio/matrix/matrix.h"

namespace doppio {

template <class Real>
class CuSubMatrix;

template <class Real>
class CuMatrixBase : public MatrixOps<Real, detail::Device> {
 public:
  CuValue<Real> operator()(MatrixIndexT r, MatrixIndexT c) { return this->Address(r, c); }
  Real operator()(MatrixIndexT r, MatrixIndexT c) const {
    return CuValue<Real>(this->Address(r, c));
  }

  CuSubVector<Real> Row(MatrixIndexT r) const { return {*this, r}; }
  CuSubMatrix<Real> Range(MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
                          MatrixIndexT cols) const {
    return {*this, row, rows, col, cols};
  }
  CuSubMatrix<Real> RowRange(MatrixIndexT row, MatrixIndexT rows) const {
    return Range(row, rows, 0, this->NumCols());
  }
  CuSubMatrix<Real> ColRange(MatrixIndexT col, MatrixIndexT cols) const {
    return Range(0, this->NumRows(), col, cols);
  }

  /// The first column of each row's maximum, or -1 if the row is all NaN or -inf.
  void FindRowMaxId(CuArray<int32>* ids) const {
    ids->Resize(this->NumRows(), kUndefined);
    this->WriteRowMaxIds(ids->Data());
  }

 protected:
  CuMatrixBase() = default;
  ~CuMatrixBase() = default;
};

/// Owns its elements.
template <class Real>
class CuMatrix : public detail::MatrixOwner<CuMatrixBase<Real>> {
 public:
  using detail::MatrixOwner<CuMatrixBase<Real>>::MatrixOwner;

  CuMatrix& operator=(const CuMatrixBase<Real>& a) {
    this->Assign(a);
    return *this;
  }
  CuMatrix& operator=(const MatrixBase<Real>& a) {
    this->Assign(a);
    return *this;
  }
};

/// A view. It owns nothing, copies are shallow, and a view of a const matrix is writable.
template <class Real>
class CuSubMatrix : public CuMatrixBase<Real> {
 public:
  CuSubMatrix(const CuMatrixBase<Real>& a, MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
              MatrixIndexT cols) {
    this->PointAt(a, row, rows, col, cols);
  }
  /// The stride may be below the width, down to 0, except for AddMatMat.
  CuSubMatrix(const Real* data, MatrixIndexT rows, MatrixIndexT cols, MatrixIndexT stride) {
    this->PointAt(data, rows, cols, stride);
  }
  CuSubMatrix(const CuSubMatrix& other) : CuMatrixBase<Real>() { this->view_ = other.view_; }
  CuSubMatrix& operator=(const CuSubMatrix&) = delete;
};

}  // namespace doppio
