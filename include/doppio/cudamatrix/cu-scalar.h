/// A number that stays on the device, as the result of one call and the factor of another.
#pragma once

#include "doppio/cudamatrix/cu-packed-matrix.h"
#include "doppio/cudamatrix/cu-sparse-matrix.h"

namespace doppio {

/// One number on the device, so that a result can be used there without the host waiting for it. It
/// is a vector of one element, with all the arithmetic of one; CuMatrix and CuVector take it as the
/// factor of Scale, AddMat and AddVec.
template <class Real>
class DOPPIO_API CuScalar : public CuVectorBase<Real> {
  using Mat = CuMatrixBase<Real>;
  using Vec = CuVectorBase<Real>;

 public:
  explicit CuScalar(Real value = 0);
  /// With kUndefined it costs no work on the device.
  explicit CuScalar(MatrixResizeType resize);
  CuScalar(const CuScalar& other) : CuScalar(kUndefined) { this->CopyFromVec(other); }
  CuScalar& operator=(const CuScalar& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    this->CopyFromVec(other);
    return *this;
  }
  ~CuScalar() = default;

  /// Waits for the device, and returns the number.
  Real Value() const;

  // SetSum(a) sets this number to what a.Sum() would return, and so on, with no wait.

  void SetSum(const Mat& a);
  void SetSum(const Vec& v);
  void SetMax(const Mat& a);
  void SetMax(const Vec& v);
  void SetMin(const Mat& a);
  void SetMin(const Vec& v);
  void SetFrobeniusNorm(const Mat& a);
  void SetNorm(const Vec& v, Real p);
  void SetTrace(const Mat& a, bool check_square = true);
  void SetTrace(const PackedOps<Real, detail::Device>& a);
  void SetTraceMatMat(const Mat& a, const Mat& b, MatrixTransposeType t = kNoTrans);
  void SetTraceMatSmat(const Mat& a, const CuSparseMatrix<Real>& b,
                       MatrixTransposeType t = kNoTrans);
  void SetTraceSpSp(const SpOps<Real, detail::Device>& a, const SpOps<Real, detail::Device>& b);
  void SetVecVec(const Vec& u, const Vec& v);
  void SetVecMatVec(const Vec& u, const Mat& a, const Vec& v);

 private:
  detail::Buffer buffer_;
};

}  // namespace doppio
