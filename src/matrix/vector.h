/// Vectors in host memory. Their methods are in vector-ops.h and owners.h.
#pragma once

#include "doppio/matrix/owners.h"

namespace doppio {

template <class Real>
class SubVector;

template <class Real>
class VectorBase : public VectorOps<Real, detail::Host> {
 public:
  Real& operator()(MatrixIndexT i) { return *this->Address(i); }
  Real operator()(MatrixIndexT i) const { return *this->Address(i); }

  SubVector<Real> Range(MatrixIndexT offset, MatrixIndexT dim) const {
    return {*this, offset, dim};
  }

  /// Over the whole vector. Both return log sum e^x.
  Real ApplySoftMax() { return SoftMaxAndSum(/*take_log=*/false); }
  Real ApplyLogSoftMax() { return SoftMaxAndSum(/*take_log=*/true); }

 protected:
  VectorBase() = default;
  ~VectorBase() = default;

 private:
  Real SoftMaxAndSum(bool take_log) {
    Real log_sum = 0;
    this->SoftMaxInPlace(take_log, &log_sum);
    return log_sum;
  }
};

/// Owns its elements.
template <class Real>
class Vector : public detail::VectorOwner<VectorBase<Real>> {
 public:
  using detail::VectorOwner<VectorBase<Real>>::VectorOwner;

  Vector& operator=(const VectorBase<Real>& v) {
    this->Assign(v);
    return *this;
  }
};

/// A view. It owns nothing, copies are shallow, and a view of a const vector is writable.
template <class Real>
class SubVector : public VectorBase<Real> {
 public:
  SubVector(const VectorBase<Real>& v, MatrixIndexT offset, MatrixIndexT dim) {
    this->PointAt(v, offset, dim);
  }
  SubVector(const MatrixOps<Real, detail::Host>& a, MatrixIndexT row) {
    this->PointAt(a.RowData(row), a.NumCols());
  }
  SubVector(const Real* data, MatrixIndexT dim) { this->PointAt(data, dim); }
  SubVector(const SubVector& other) : SubVector(other.Data(), other.Dim()) {}
  SubVector& operator=(const SubVector&) = delete;
};

}  // namespace doppio
