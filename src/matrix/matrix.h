/// Matrices in host memory. Their methods are in matrix-ops.h and owners.h.
#pragma once

#include "doppio/matrix/vector.h"

namespace doppio {

template <class Real>
class SubMatrix;

template <class Real>
class MatrixBase : public MatrixOps<Real, detail::Host> {
 public:
  Real& operator()(MatrixIndexT r, MatrixIndexT c) { return *this->Address(r, c); }
  Real operator()(MatrixIndexT r, MatrixIndexT c) const { return *this->Address(r, c); }

  SubVector<Real> Row(MatrixIndexT r) const { return {*this, r}; }
  SubMatrix<Real> Range(MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
                        MatrixIndexT cols) const {
    return {*this, row, rows, col, cols};
  }
  SubMatrix<Real> RowRange(MatrixIndexT row, MatrixIndexT rows) const {
    return Range(row, rows, 0, this->NumCols());
  }
  SubMatrix<Real> ColRange(MatrixIndexT col, MatrixIndexT cols) const {
    return Range(0, this->NumRows(), col, cols);
  }

  /// The first column of each row's maximum, or -1 if the row is all NaN or -inf.
  void FindRowMaxId(std::vector<int32>* ids) const {
    ids->resize(this->NumRows());
    this->WriteRowMaxIds(ids->data());
  }

 protected:
  MatrixBase() = default;
  ~MatrixBase() = default;
};

/// Owns its elements.
template <class Real>
class Matrix : public detail::MatrixOwner<MatrixBase<Real>> {
 public:
  using detail::MatrixOwner<MatrixBase<Real>>::MatrixOwner;

  Matrix& operator=(const MatrixBase<Real>& a) {
    this->Assign(a);
    return *this;
  }
};

/// A view. It owns nothing, copies are shallow, and a view of a const matrix is writable.
template <class Real>
class SubMatrix : public MatrixBase<Real> {
 public:
  SubMatrix(const MatrixBase<Real>& a, MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
            MatrixIndexT cols) {
    this->PointAt(a, row, rows, col, cols);
  }
  SubMatrix(const Real* data, MatrixIndexT rows, MatrixIndexT cols, MatrixIndexT stride) {
    this->PointAt(data, rows, cols, stride);
  }
  SubMatrix(const SubMatrix& other) : MatrixBase<Real>() { this->view_ = other.view_; }
  SubMatrix& operator=(const SubMatrix&) = delete;
};

}  // namespace doppio
