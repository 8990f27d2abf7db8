// The calls that only host vectors have.

#include "doppio/matrix/vector.h"

#include <cmath>
#include <limits>
#include <span>

#include "doppio/base/rand.h"
#include "doppio/matrix/packed-matrix.h"
#include "kernels/triangular.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

template <class Real>
SubMatrix<Real> AsMatrix(const VectorOps<Real, Host>& v) {
  return {v.Data(), Smaller(v.Dim(), 1), v.Dim(), v.Dim()};
}

/// The first element that has the value, or the first of all if they are NaN.
template <class Real>
Real Locate(const char* call, const VectorBase<Real>& v, Real value, MatrixIndexT* index) {
  if (v.Dim() == 0) Fail("{}: the vector is empty", call);
  *index = static_cast<MatrixIndexT>(std::find(v.Data(), v.Data() + v.Dim(), value) - v.Data()) %
           v.Dim();
  return v(*index);
}

}  // namespace

template <class Real>
void VectorBase<Real>::CopyColsFromMat(const MatrixOps<Real, Host>& a) {
  CheckSameDim(__func__, "the vector", this->Dim(), a.View().shape.Size());
  SubMatrix<Real>(this->Data(), a.NumCols(), a.NumRows(), a.NumRows()).CopyFromMat(a, kTrans);
}

template <class Real>
template <class Other>
void VectorBase<Real>::CopyRowFromSp(const SpOps<Other, Host>& a, MatrixIndexT r) {
  CheckSameDim(__func__, "the vector", this->Dim(), a.NumCols());
  for (MatrixIndexT c = 0; c < this->Dim(); ++c) (*this)(c) = static_cast<Real>(a(r, c));
}

template <class Real>
void VectorBase<Real>::MulElements(const OtherVec& v) {
  Ops::MulElements(Vector<Real>(v));
}

template <class Real>
void VectorBase<Real>::DivElements(const OtherVec& v) {
  Ops::DivElements(Vector<Real>(v));
}

template <class Real>
template <class Other>
void VectorBase<Real>::AddVec2(Real alpha, const VectorOps<Other, Host>& v) {
  if constexpr (std::is_same_v<Real, Other>) {
    this->AddVecVec(alpha, v, v, 1);
  } else {
    AddVec2(alpha, Vector<Real>(v));
  }
}

template <class Real>
void VectorBase<Real>::AddVecDivVec(Real alpha, const Ops& u, const Ops& v, Real beta) {
  Vector<Real> ratios(u);
  ratios.DivElements(v);
  this->AddVec(alpha, ratios, beta);
}

template <class Real>
void VectorBase<Real>::Solve(const TpOps<Real, Host>& a, MatrixTransposeType t) {
  CheckSameDim(__func__, "the vector", this->Dim(), a.NumRows());
  if (this->Dim() == 0) return;
  kernels::SolveTriangular(Host{}, Matrix<Real>(a, kTrans).View(), t == kNoTrans,
                           AsColumn(this->View()));
}

template <class Real>
void VectorBase<Real>::ApplyAbs() {
  for (Real& x : std::span(this->Data(), this->Dim())) x = std::abs(x);
}

template <class Real>
void VectorBase<Real>::ApplyPowAbs(Real power, bool keep_sign) {
  if (power < 0) this->ReplaceValue(0, std::numeric_limits<Real>::infinity());
  AsMatrix(*this).ApplyPowAbs(power, keep_sign);
}

template <class Real>
void VectorBase<Real>::ApplyLogAndCopy(const Ops& v) {
  DOPPIO_CHECK_DIM(v, this->Dim());
  AsMatrix(*this).Log(AsMatrix(v));
}

template <class Real>
void VectorBase<Real>::Sigmoid(const Ops& v) {
  DOPPIO_CHECK_DIM(v, this->Dim());
  AsMatrix(*this).Sigmoid(AsMatrix(v));
}

template <class Real>
void VectorBase<Real>::Tanh(const Ops& v) {
  DOPPIO_CHECK_DIM(v, this->Dim());
  AsMatrix(*this).Tanh(AsMatrix(v));
}

template <class Real>
MatrixIndexT VectorBase<Real>::ApplyFloor(const Ops& floors) {
  DOPPIO_CHECK_DIM(floors, this->Dim());
  MatrixIndexT count = 0;
  for (MatrixIndexT i = 0; i < this->Dim(); ++i) count += this->Data()[i] < floors.Data()[i];
  AsMatrix(*this).Max(AsMatrix(floors));
  return count;
}

template <class Real>
Real VectorBase<Real>::Max(MatrixIndexT* index) const {
  return Locate(__func__, *this, Max(), index);
}

template <class Real>
Real VectorBase<Real>::Min(MatrixIndexT* index) const {
  return Locate(__func__, *this, Min(), index);
}

template <class Real>
Real VectorBase<Real>::LogSumExp(Real prune) const {
  return AsMatrix(*this).LogSumExp(prune);
}

template <class Real>
Real VectorBase<Real>::SumLog() const {
  Vector<Real> logs(this->Dim(), kUndefined);
  logs.ApplyLogAndCopy(*this);
  return logs.Sum();
}

template <class Real>
bool VectorBase<Real>::IsZero(Real tolerance) const {
  return AsMatrix(*this).IsZero(tolerance);
}

template <class Real>
MatrixIndexT VectorBase<Real>::RandCategorical() const {
  const Real sum = this->Sum();
  DOPPIO_CHECK(Min() >= 0 && sum > 0 && std::isfinite(sum),
               "the weights must be 0 or more, with a positive and finite sum");
  double left = double{RandUniform()} * sum;
  MatrixIndexT last = 0;
  for (MatrixIndexT i = 0; i < this->Dim() && left >= 0; ++i) {
    if ((*this)(i) > 0) last = i;
    left -= (*this)(i);
  }
  return last;
}

#define DOPPIO_INSTANTIATE(Real)                                                                   \
  template class VectorBase<Real>;                                                                 \
  template void VectorBase<Real>::CopyRowFromSp(const SpOps<float, detail::Host>&, MatrixIndexT);  \
  template void VectorBase<Real>::AddVec2(Real, const VectorOps<float, detail::Host>&);            \
  template void VectorBase<Real>::CopyRowFromSp(const SpOps<double, detail::Host>&, MatrixIndexT); \
  template void VectorBase<Real>::AddVec2(Real, const VectorOps<double, detail::Host>&);
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
