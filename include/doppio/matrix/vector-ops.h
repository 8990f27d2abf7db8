/// The operations of vectors, declared once for the host and the device.
#pragma once

#include <iosfwd>

#include "doppio/matrix/matrix-common.h"

namespace doppio {

/// The methods of VectorBase and CuVectorBase. s is the object itself; the rest is as in MatrixOps.
template <class Real, class Space>
class DOPPIO_API VectorOps {
 public:
  VectorOps(const VectorOps&) = delete;
  VectorOps& operator=(const VectorOps&) = delete;

  MatrixIndexT Dim() const { return dim_; }
  Real* Data() { return View().data; }
  const Real* Data() const { return View().data; }

  /// The vector as one row, for the engines; not part of the public interface.
  detail::View<Real> View() const {
    return {dim_ > 0 ? detail::Accessed(Space{}, data_) : data_, {1, dim_}, dim_};
  }

  /// In Kaldi's binary or text form.
  void Write(std::ostream& out, bool binary) const;
  void Read(std::istream& in, bool binary, bool add = false);

 protected:
  using Mat = MatrixOps<Real, Space>;
  using Vec = VectorOps;
  using Indexes = detail::List<int32, Space>;

 public:
  // Fill and copy.

  void SetZero() { Set(0); }
  void Set(Real value);
  void SetRandn();
  void SetRandUniform();
  template <class Other, class OtherSpace>
  void CopyFromVec(const VectorOps<Other, OtherSpace>& v);
  template <class Other, class OtherSpace>
  void CopyToVec(VectorOps<Other, OtherSpace>* v) const {
    v->CopyFromVec(*this);
  }
  /// The rows of A, end to end.
  template <class Other, class OtherSpace>
  void CopyRowsFromMat(const MatrixOps<Other, OtherSpace>& a);
  template <class Other>
  void CopyColFromMat(const MatrixOps<Other, Space>& a, MatrixIndexT c);
  void CopyDiagFromMat(const Mat& a);
  void CopyDiagFromPacked(const PackedOps<Real, Space>& a);
  /// s(i) = op(A)(i, ix[i])
  void CopyElements(const Mat& a, MatrixTransposeType t, const Indexes& ix);

  // Elementwise.

  void Add(Real value);
  void Scale(Real factor);
  void InvertElements();
  void ReplaceValue(Real from, Real to);
  void MulElements(const Vec& v);
  void DivElements(const Vec& v);
  /// s = beta s + alpha v
  template <class Other>
  void AddVec(Real alpha, const VectorOps<Other, Space>& v, Real beta = 1);
  /// s = beta s + alpha u * v
  void AddVecVec(Real alpha, const Vec& u, const Vec& v, Real beta);
  /// max(v, floor) and min(v, ceiling). `count` gets the number of elements beyond the bound.
  void Floor(const Vec& v, Real floor, MatrixIndexT* count = nullptr);
  void Ceiling(const Vec& v, Real ceiling, MatrixIndexT* count = nullptr);
  void ApplyFloor(Real floor, MatrixIndexT* count = nullptr) { Floor(*this, floor, count); }
  void ApplyCeiling(Real ceiling, MatrixIndexT* count = nullptr) { Ceiling(*this, ceiling, count); }
  void Pow(const Vec& v, Real power);
  void ApplyPow(Real power) { Pow(*this, power); }
  void ApplyExp();
  /// Throws on a negative element, unlike the matrix call.
  void ApplyLog();

  // Reductions of a matrix.

  /// s = beta s + alpha op(A) v
  void AddMatVec(Real alpha, const Mat& a, MatrixTransposeType t, const Vec& v, Real beta);
  /// As AddMatVec, with a packed matrix.
  void AddSpVec(Real alpha, const SpOps<Real, Space>& a, const Vec& v, Real beta);
  void AddTpVec(Real alpha, const TpOps<Real, Space>& a, MatrixTransposeType t, const Vec& v,
                Real beta);
  /// s = op(A) s
  void MulTp(const TpOps<Real, Space>& a, MatrixTransposeType t) { AddTpVec(1, a, t, *this, 0); }
  /// s = beta s + alpha (the sum of A's rows)
  void AddRowSumMat(Real alpha, const Mat& a, Real beta = 1);
  /// s = beta s + alpha (the sum of A's columns)
  void AddColSumMat(Real alpha, const Mat& a, Real beta = 1);
  /// s = beta s + alpha diag(op(A) op(A)'): the squared norms of A's rows, or columns.
  void AddDiagMat2(Real alpha, const Mat& a, MatrixTransposeType t = kNoTrans, Real beta = 1);
  /// s = beta s + alpha diag(op(A) op(B))
  void AddDiagMatMat(Real alpha, const Mat& a, MatrixTransposeType ta, const Mat& b,
                     MatrixTransposeType tb, Real beta = 1);

  // Reductions to a scalar. When empty, the first three give 0, -inf and +inf.

  Real Sum() const;
  Real Max() const;
  Real Min() const;
  /// (sum |x|^p)^(1/p). p = 0 counts non-zeros, and p = inf gives max |x|.
  Real Norm(Real p) const;
  /// |s - v| <= tolerance |s|
  bool ApproxEqual(const Vec& v, float tolerance = 0.01F) const;

 protected:
  using SpaceType = Space;
  using RealType = Real;

  VectorOps() = default;
  ~VectorOps() = default;

  Real* Address(MatrixIndexT i) const {
    detail::CheckRange("vector element", "elements", i, 1, dim_);
    return View().data + i;
  }

  /// Makes this object a view of part of v, or of raw memory.
  void PointAt(const Vec& v, MatrixIndexT offset, MatrixIndexT dim);
  void PointAt(const Real* data, MatrixIndexT dim);

  /// Applies softmax, or its logarithm, to the whole vector. `log_sum` gets log sum e^x.
  void SoftMaxInPlace(bool take_log, Real* log_sum);

  Real* data_ = nullptr;
  MatrixIndexT dim_ = 0;
};

}  // namespace doppio
