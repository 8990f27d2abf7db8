#include "doppio/cudamatrix/cu-scalar.h"

#include "kernels/ops/elementwise.h"
#include "matrix/totals.h"

namespace doppio {
namespace {

template <class Real>
Totals<Real, Device> Into(CuScalar<Real>* s, const char* call = __builtin_FUNCTION()) {
  return Totals<Real, Device>(s->Data(), call);
}

template <class Real>
PerRow<Real> Everywhere(const CuScalar<Real>& s) {
  return {s.Data(), 0};
}

template <class Real>
void AddScaled(Device space, const View<Real>& s, const CuScalar<Real>& alpha, const View<Real>& a,
               MatrixTransposeType t) {
  WithOperand(a, t, [&](auto operand) {
    kernels::Map(space, ops::AddProduct<Real>{1, 1}, s, OrZeros<Real>{s}, Everywhere(alpha),
                 operand);
  });
}

}  // namespace

template <class Real>
CuScalar<Real>::CuScalar(Real value) : CuScalar(kUndefined) {
  this->Set(value);
}

template <class Real>
CuScalar<Real>::CuScalar(MatrixResizeType resize) : buffer_(sizeof(Real), Device{}) {
  this->PointAt(buffer_.As<Real>(), 1);
  if (resize != kUndefined) this->SetZero();
}

template <class Real>
Real CuScalar<Real>::Value() const {
  return Totals<Real, Device>(__func__).Sum(this->View());  // Quicker than a copy.
}

template <class Real>
void CuScalar<Real>::SetSum(const Mat& a) {
  Into(this).Sum(a.View());
}

template <class Real>
void CuScalar<Real>::SetSum(const Vec& v) {
  Into(this).Sum(v.View());
}

template <class Real>
void CuScalar<Real>::SetMax(const Mat& a) {
  Into(this).Max(a);
}

template <class Real>
void CuScalar<Real>::SetMax(const Vec& v) {
  Into(this).Max(v.View());
}

template <class Real>
void CuScalar<Real>::SetMin(const Mat& a) {
  Into(this).Min(a);
}

template <class Real>
void CuScalar<Real>::SetMin(const Vec& v) {
  Into(this).Min(v.View());
}

template <class Real>
void CuScalar<Real>::SetFrobeniusNorm(const Mat& a) {
  Into(this).Norm(a.View(), 2);
}

template <class Real>
void CuScalar<Real>::SetNorm(const Vec& v, Real p) {
  Into(this).Norm(v.View(), p);
}

template <class Real>
void CuScalar<Real>::SetTrace(const Mat& a, bool check_square) {
  Into(this).Trace(a, check_square);
}

template <class Real>
void CuScalar<Real>::SetTrace(const PackedOps<Real, Device>& a) {
  Into(this).Trace(a);
}

template <class Real>
void CuScalar<Real>::SetTraceMatMat(const Mat& a, const Mat& b, MatrixTransposeType t) {
  Into(this).TraceMatMat(a, b, t);
}

template <class Real>
void CuScalar<Real>::SetTraceMatSmat(const Mat& a, const CuSparseMatrix<Real>& b,
                                     MatrixTransposeType t) {
  Into(this).TraceMatSmat(a, b.View(), t);
}

template <class Real>
void CuScalar<Real>::SetTraceSpSp(const SpOps<Real, Device>& a, const SpOps<Real, Device>& b) {
  Into(this).TraceSpSp(a, b);
}

template <class Real>
void CuScalar<Real>::SetVecVec(const Vec& u, const Vec& v) {
  Into(this).VecVec(u, v);
}

template <class Real>
void CuScalar<Real>::SetVecMatVec(const Vec& u, const Mat& a, const Vec& v) {
  Into(this).VecMatVec(u, a, v);
}

template <class Real>
void CuMatrixBase<Real>::Scale(const CuScalar<Real>& factor) {
  kernels::Map(Device{}, ops::Multiply{}, this->View(), this->View(), Everywhere(factor));
}

template <class Real>
void CuVectorBase<Real>::Scale(const CuScalar<Real>& factor) {
  kernels::Map(Device{}, ops::Multiply{}, this->View(), this->View(), Everywhere(factor));
}

template <class Real>
void CuMatrixBase<Real>::AddMat(const CuScalar<Real>& alpha, const Ops& a, MatrixTransposeType t) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a, t);
  AddScaled(Device{}, this->View(), alpha, a.View(), t);
}

template <class Real>
void CuVectorBase<Real>::AddVec(const CuScalar<Real>& alpha, const Ops& v) {
  DOPPIO_CHECK_DIM(v, this->Dim());
  AddScaled(Device{}, this->View(), alpha, v.View(), kNoTrans);
}

template class CuScalar<float>;
template class CuScalar<double>;

#define DOPPIO_INSTANTIATE(Real)                                              \
  template void CuMatrixBase<Real>::Scale(const CuScalar<Real>&);             \
  template void CuVectorBase<Real>::Scale(const CuScalar<Real>&);             \
  template void CuMatrixBase<Real>::AddMat(const CuScalar<Real>&, const Ops&, \
                                           MatrixTransposeType);              \
  template void CuVectorBase<Real>::AddVec(const CuScalar<Real>&, const Ops&);
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
