// The calls that only host matrices have, except for the decompositions.

#include "doppio/matrix/matrix.h"

#include <cmath>
#include <numbers>

#include "doppio/matrix/compressed-matrix.h"
#include "doppio/matrix/host-functions.h"
#include "kernels/ops/pnorm.h"
#include "kernels/ops/softmax.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

template <class Real>
Real SumOfMagnitudes(const View<Real>& a) {
  return kernels::ReduceAll(Host{}, ops::SumOfAbs<Real>{}, a.shape, a);
}

}  // namespace

template <class Real>
void MatrixBase<Real>::CopyFromMat(const CompressedMatrix& a) {
  a.CopyToMat(this);
}

template <class Real>
void MatrixBase<Real>::CopyDiagFromVec(const Vec& v) {
  DOPPIO_CHECK_DIM(v, Diagonal(this->View()).shape.rows);
  CopyView(Host{}, Diagonal(this->View()), Host{}, AsColumn(v.View()));
}

template <class Real>
void MatrixBase<Real>::SetUnit() {
  this->SetZero();
  this->AddToDiag(1);
}

template <class Real>
void MatrixBase<Real>::AddMatMatMat(Real alpha, const Ops& a, Flag ta, const Ops& b, Flag tb,
                                    const Ops& c, Flag tc, Real beta) {
  const Shape middle = ShapeOf(b.View(), tb);
  const double inner = static_cast<double>(middle.Size());
  const double outer = static_cast<double>(this->View().shape.Size());
  // Multiplies in the order that takes fewer operations.
  if (inner * this->NumRows() + outer * middle.cols <=
      inner * this->NumCols() + outer * middle.rows) {
    this->AddMatMat(alpha, ProductOf(__func__, a, ta, b, tb), kNoTrans, c, tc, beta);
  } else {
    this->AddMatMat(alpha, a, ta, ProductOf(__func__, b, tb, c, tc), kNoTrans, beta);
  }
}

template <class Real>
void MatrixBase<Real>::AddSpMatSp(Real alpha, const Sp& a, const Ops& b, Flag tb, const Sp& c,
                                  Real beta) {
  AddMatMatMat(alpha, Matrix<Real>(a), kNoTrans, b, tb, Matrix<Real>(c), kNoTrans, beta);
}

template <class Real>
void MatrixBase<Real>::AddSpSp(Real alpha, const Sp& a, const Sp& b, Real beta) {
  this->AddMatSp(alpha, Matrix<Real>(a), kNoTrans, b, beta);
}

template <class Real>
void MatrixBase<Real>::AddTpTp(Real alpha, const Tp& a, Flag ta, const Tp& b, Flag tb, Real beta) {
  this->AddMatTp(alpha, Matrix<Real>(a), ta, b, tb, beta);
}

template <class Real>
Real MatrixBase<Real>::ApplySoftMax() {
  const detail::View<Real>& s = this->View();
  const Real peak = this->Max();
  const Real sum = kernels::ReduceAll(Host{}, ops::SumOfExps<Real>{{}, peak}, s.shape, s);
  kernels::Map(Host{}, ops::ScaledExp<Real>{peak, 1 / sum}, s, s);
  return peak + std::log(sum);
}

template <class Real>
Real MatrixBase<Real>::LogSumExp(Real prune) const {
  const detail::View<Real>& s = this->View();
  const Real largest = kernels::ReduceAll(Host{}, ops::Max<Real>{}, s.shape, s);
  const Real peak = std::isinf(largest) ? 0 : largest;
  const Real cutoff = prune > 0 ? peak - prune : -math::kInfinity<Real>;
  return peak + std::log(kernels::ReduceAll(Host{}, ops::SumOfLargeExps<Real>{{}, peak, cutoff},
                                            s.shape, s));
}

template <class Real>
Real MatrixBase<Real>::LargestAbsElem() const {
  return kernels::ReduceAll(Host{}, ops::MaxAbs<Real>{}, this->View().shape, this->View());
}

template <class Real>
bool MatrixBase<Real>::IsUnit(Real tolerance) const {
  Matrix<Real> difference(*this);
  difference.AddToDiag(-1);
  return difference.IsZero(tolerance);
}

template <class Real>
bool MatrixBase<Real>::IsSymmetric(Real tolerance) const {
  return this->NumRows() == this->NumCols() && IsNearlySymmetric<Real, Host>(*this, tolerance);
}

template <class Real>
bool MatrixBase<Real>::IsDiagonal(Real tolerance) const {
  Matrix<Real> rest(*this);
  MatrixRef<Real, Host>(Diagonal(rest.View())).SetZero();
  return SumOfMagnitudes(rest.View()) <= tolerance * SumOfMagnitudes(Diagonal(this->View()));
}

template <class Real>
bool MatrixBase<Real>::Equal(const Ops& a) const {
  DOPPIO_CHECK_SAME_SHAPE(*this, a);
  for (MatrixIndexT r = 0; r < a.NumRows(); ++r) {
    if (!std::equal(a.RowData(r), a.RowData(r) + a.NumCols(), this->RowData(r))) return false;
  }
  return true;
}

template <class Real>
Matrix<Real>::Matrix(const CompressedMatrix& a) : Matrix(a.NumRows(), a.NumCols(), kUndefined) {
  a.CopyToMat(this);
}

template <class Real>
void Matrix<Real>::RemoveRow(MatrixIndexT r) {
  CheckRange(__func__, "rows", r, 1, this->NumRows());
  if (this->NumRows() == 1) return this->Resize(0, 0);
  for (; r + 1 < this->NumRows(); ++r) this->Row(r).CopyFromVec(this->Row(r + 1));
  --this->view_.shape.rows;
}

template <class Real>
Real TraceMatMatMat(const MatrixBase<Real>& a, MatrixTransposeType ta, const MatrixBase<Real>& b,
                    MatrixTransposeType tb, const MatrixBase<Real>& c, MatrixTransposeType tc) {
  return TraceMatMat(ProductOf(__func__, a, ta, b, tb), c, tc);
}

template <class Real>
Real TraceMatMatMatMat(const MatrixBase<Real>& a, MatrixTransposeType ta, const MatrixBase<Real>& b,
                       MatrixTransposeType tb, const MatrixBase<Real>& c, MatrixTransposeType tc,
                       const MatrixBase<Real>& d, MatrixTransposeType td) {
  return TraceMatMat(ProductOf(__func__, a, ta, b, tb), ProductOf(__func__, c, tc, d, td));
}

template <class Real>
void ComputeDctMatrix(MatrixBase<Real>* a) {
  const double n = a->NumCols();
  for (MatrixIndexT k = 0; k < a->NumRows(); ++k) {
    const double scale = std::sqrt((k == 0 ? 1 : 2) / n);
    for (MatrixIndexT c = 0; c < a->NumCols(); ++c) {
      (*a)(k, c) = static_cast<Real>(scale * std::cos(std::numbers::pi * k * (c + 0.5) / n));
    }
  }
}

template <class Real>
void AddOuterProductPlusMinus(Given<Real> alpha, const VectorBase<Real>& u,
                              const VectorBase<Real>& v, MatrixBase<Real>* plus,
                              MatrixBase<Real>* minus) {
  CheckSameShape(__func__, "plus", plus->View().shape, {u.Dim(), v.Dim()});
  DOPPIO_CHECK_SAME_SHAPE(*plus, *minus);
  Matrix<Real> product(u.Dim(), v.Dim()), part(u.Dim(), v.Dim(), kUndefined);
  product.AddVecVec(alpha, u, v);
  part.Floor(product, 0);
  plus->AddMat(1, part);
  part.Ceiling(product, 0);
  minus->AddMat(-1, part);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define DOPPIO_INSTANTIATE(Real)                                                                  \
  template void ComputeDctMatrix(MatrixBase<Real>*);                                              \
  template void AddOuterProductPlusMinus(Real, const VectorBase<Real>&, const VectorBase<Real>&,  \
                                         MatrixBase<Real>*, MatrixBase<Real>*);                   \
  template void MatrixBase<Real>::CopyFromMat(const CompressedMatrix&);                           \
  template void MatrixBase<Real>::CopyDiagFromVec(const Vec&);                                    \
  template void MatrixBase<Real>::SetUnit();                                                      \
  template void MatrixBase<Real>::AddMatMatMat(Real, const Ops&, Flag, const Ops&, Flag,          \
                                               const Ops&, Flag, Real);                           \
  template void MatrixBase<Real>::AddSpMatSp(Real, const Sp&, const Ops&, Flag, const Sp&, Real); \
  template void MatrixBase<Real>::AddSpSp(Real, const Sp&, const Sp&, Real);                      \
  template void MatrixBase<Real>::AddTpTp(Real, const Tp&, Flag, const Tp&, Flag, Real);          \
  template Real MatrixBase<Real>::ApplySoftMax();                                                 \
  template Real MatrixBase<Real>::LogSumExp(Real) const;                                          \
  template Real MatrixBase<Real>::LargestAbsElem() const;                                         \
  template bool MatrixBase<Real>::IsUnit(Real) const;                                             \
  template bool MatrixBase<Real>::IsSymmetric(Real) const;                                        \
  template bool MatrixBase<Real>::IsDiagonal(Real) const;                                         \
  template bool MatrixBase<Real>::Equal(const Ops&) const;                                        \
  template class Matrix<Real>;                                                                    \
  template Real TraceMatMatMat(const MatrixBase<Real>&, MatrixTransposeType,                      \
                               const MatrixBase<Real>&, MatrixTransposeType,                      \
                               const MatrixBase<Real>&, MatrixTransposeType);                     \
  template Real TraceMatMatMatMat(                                                                \
      const MatrixBase<Real>&, MatrixTransposeType, const MatrixBase<Real>&, MatrixTransposeType, \
      const MatrixBase<Real>&, MatrixTransposeType, const MatrixBase<Real>&, MatrixTransposeType);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
