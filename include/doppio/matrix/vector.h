/// Vectors in host memory. The methods that they share with CuVector are in vector-ops.h and
/// owners.h.
#pragma once

#include "doppio/matrix/functions.h"

namespace doppio {

template <class Real>
class DOPPIO_API SubVector;

template <class Real>
class DOPPIO_API VectorBase : public VectorOps<Real, detail::Host> {
  using Host = detail::Host;
  using Ops = VectorOps<Real, Host>;
  using OtherVec = VectorOps<typename OtherReal<Real>::Real, Host>;

 public:
  Real& operator()(MatrixIndexT i) { return *this->Address(i); }
  Real operator()(MatrixIndexT i) const { return *this->Address(i); }
  size_t SizeInBytes() const { return sizeof(Real) * this->Dim(); }

  SubVector<Real> Range(MatrixIndexT offset, MatrixIndexT dim) const {
    return {*this, offset, dim};
  }

  /// The columns of A, end to end.
  void CopyColsFromMat(const MatrixOps<Real, Host>& a);
  template <class Other>
  void CopyRowFromMat(const MatrixOps<Other, Host>& a, MatrixIndexT r) {
    this->CopyFromVec(SubVector<Other>(a, r));
  }
  template <class Other>
  void CopyRowFromSp(const SpOps<Other, Host>& a, MatrixIndexT r);
  void CopyDiagFromSp(const SpOps<Real, Host>& a) { this->CopyDiagFromPacked(a); }
  void CopyDiagFromTp(const TpOps<Real, Host>& a) { this->CopyDiagFromPacked(a); }
  /// The stored elements.
  template <class Other>
  void CopyFromPacked(const PackedOps<Other, Host>& a) {
    this->CopyFromVec(SubVector<Other>(a));
  }

  using Ops::DivElements;
  using Ops::MulElements;
  void MulElements(const OtherVec& v);
  void DivElements(const OtherVec& v);
  /// s += alpha v * v
  template <class Other>
  void AddVec2(Real alpha, const VectorOps<Other, Host>& v);
  /// s = beta s + alpha u / v
  void AddVecDivVec(Real alpha, const Ops& u, const Ops& v, Real beta);
  void AddMatSvec(Real alpha, const MatrixOps<Real, Host>& a, MatrixTransposeType t, const Ops& v,
                  Real beta) {
    this->AddMatVec(alpha, a, t, v, beta);
  }
  /// s = op(A)^-1 s
  void Solve(const TpOps<Real, Host>& a, MatrixTransposeType t);

  void ApplyAbs();
  /// As for a matrix, except that 0 to a negative power is 0.
  void ApplyPowAbs(Real power, bool keep_sign = false);
  /// s = log v
  void ApplyLogAndCopy(const Ops& v);
  void Sigmoid(const Ops& v);
  void Tanh(const Ops& v);
  using Ops::ApplyFloor;
  /// With a floor for each element. Returns the number that were below theirs.
  MatrixIndexT ApplyFloor(const Ops& floors);
  /// Over the whole vector. Both return log sum e^x.
  Real ApplySoftMax() { return SoftMaxAndSum(/*take_log=*/false); }
  Real ApplyLogSoftMax() { return SoftMaxAndSum(/*take_log=*/true); }

  using Ops::Max;
  using Ops::Min;
  /// The largest or least element. `index` gets its first position. These throw on an empty vector.
  Real Max(MatrixIndexT* index) const;
  Real Min(MatrixIndexT* index) const;
  /// log sum e^x. A positive `prune` drops the terms that are further than it below the largest.
  Real LogSumExp(Real prune = -1) const;
  Real SumLog() const;
  bool IsZero(Real tolerance = 1e-6) const;
  /// Draws i with the probability s(i) / sum s.
  MatrixIndexT RandCategorical() const;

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
class DOPPIO_API Vector : public detail::VectorOwner<VectorBase<Real>> {
 public:
  using detail::VectorOwner<VectorBase<Real>>::VectorOwner;

  Vector& operator=(const VectorBase<Real>& v) {
    this->Assign(v);
    return *this;
  }

  void RemoveElement(MatrixIndexT i) {
    std::copy(this->Address(i) + 1, this->Data() + this->Dim(), this->Address(i));
    --this->dim_;
  }
};

/// A view. It owns nothing, copies are shallow, and a view of a const vector is writable.
template <class Real>
class DOPPIO_API SubVector : public VectorBase<Real> {
 public:
  SubVector(const VectorBase<Real>& v, MatrixIndexT offset, MatrixIndexT dim) {
    this->PointAt(v, offset, dim);
  }
  SubVector(const MatrixOps<Real, detail::Host>& a, MatrixIndexT row) {
    this->PointAt(a.RowData(row), a.NumCols());
  }
  /// The stored elements.
  SubVector(const PackedOps<Real, detail::Host>& a) {  // NOLINT(google-explicit-constructor)
    this->PointAt(a.Data(), detail::LengthOf("SubVector", a.SizeInBytes() / sizeof(Real)));
  }
  SubVector(const Real* data, MatrixIndexT dim) { this->PointAt(data, dim); }
  SubVector(const SubVector& other) : SubVector(other.Data(), other.Dim()) {}
  SubVector& operator=(const SubVector&) = delete;
};

}  // namespace doppio
