// Inverses, singular values and eigenvalues of full host matrices, through LAPACK.

#include <fmt/format.h>

#include <cmath>
#include <complex>
#include <limits>
#include <numeric>

#include "doppio/base/log.h"
#include "doppio/base/random.h"
#include "doppio/base/scalar-math.h"
#include "doppio/matrix/host-functions.h"
#include "kernels/cpu/lapack.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

template <class Real>
Vector<Real> SingularValues(const char* call, const MatrixBase<Real>& a) {
  if (a.NumRows() == 0) Fail("{}: the matrix is empty", call);
  Vector<Real> s(Smaller(a.NumRows(), a.NumCols()), kUndefined);
  a.Svd(&s);
  return s;
}

}  // namespace

template <class Real>
void MatrixBase<Real>::Invert(Real* log_det, Real* sign, bool need_inverse) {
  CheckSquare(__func__, this->View().shape);
  Matrix<Real> lu(*this);
  std::vector<int32> exchanges;
  if (lu.NumRows() > 0) exchanges = kernels::cpu::FactorLu(lu.View());
  double logs = 0;
  Real signs = 1;
  for (MatrixIndexT i = 0; i < lu.NumRows(); ++i) {
    if (lu(i, i) == 0) {
      DOPPIO_CHECK(!need_inverse, "the matrix is singular: pivot {} (from 0) is 0", i);
      logs = -std::numeric_limits<double>::infinity();
      signs = 0;
      break;
    }
    logs += std::log(std::abs(static_cast<double>(lu(i, i))));
    if ((lu(i, i) < 0) != (exchanges[i] != i + 1)) signs = -signs;
  }
  if (log_det != nullptr) *log_det = static_cast<Real>(logs);
  if (sign != nullptr) *sign = signs;
  if (!need_inverse || lu.NumRows() == 0) return;
  kernels::cpu::InvertLu(lu.View(), exchanges);
  this->CopyFromMat(lu);
}

template <class Real>
void MatrixBase<Real>::InvertDouble(Real* log_det, Real* sign, bool need_inverse) {
  Matrix<double> wide(*this);
  double wide_log_det = 0;
  double wide_sign = 0;
  wide.Invert(&wide_log_det, &wide_sign, need_inverse);
  this->CopyFromMat(wide);
  if (log_det != nullptr) *log_det = static_cast<Real>(wide_log_det);
  if (sign != nullptr) *sign = static_cast<Real>(wide_sign);
}

template <class Real>
Real MatrixBase<Real>::LogDet(Real* sign) const {
  Real log_det = 0;
  RowRange(0, this->NumRows()).Invert(&log_det, sign, /*need_inverse=*/false);
  return log_det;
}

template <class Real>
void MatrixBase<Real>::Svd(Vec* s, Ops* u, Ops* vt) const {
  const MatrixIndexT n = Smaller(this->NumRows(), this->NumCols());
  DOPPIO_CHECK_DIM(*s, n);
  if (u != nullptr) CheckSameShape(__func__, "U", u->View().shape, {this->NumRows(), n});
  if (vt != nullptr) CheckSameShape(__func__, "Vt", vt->View().shape, {n, this->NumCols()});
  if (n == 0) return;
  CheckFinite(__func__, *this);
  Matrix<Real> left;
  Matrix<Real> right;
  if (u != nullptr || vt != nullptr) {
    left.Resize(this->NumRows(), n, kUndefined);
    right.Resize(n, this->NumCols(), kUndefined);
  }
  kernels::cpu::Svd(Matrix<Real>(*this).View(), s->Data(), left.View(), right.View());
  if (u != nullptr) u->CopyFromMat(left);
  if (vt != nullptr) vt->CopyFromMat(right);
}

template <class Real>
Real MatrixBase<Real>::Cond() const {
  const Vector<Real> s = SingularValues(__func__, *this);
  return s.Min() > 0 ? s.Max() / s.Min() : std::numeric_limits<Real>::infinity();
}

template <class Real>
Real MatrixBase<Real>::MinSingularValue() const {
  return SingularValues(__func__, *this).Min();
}

template <class Real>
void MatrixBase<Real>::Eig(Ops* p, Vec* real, Vec* imaginary) const {
  CheckSquare(__func__, this->View().shape);
  const MatrixIndexT n = this->NumRows();
  if (p != nullptr) DOPPIO_CHECK_SAME_SHAPE(*this, *p);
  if (n == 0) return;
  CheckFinite(__func__, *this);
  Matrix<Real> values(2, n, kUndefined);
  Matrix<Real> vectors(n, n, kUndefined);
  kernels::cpu::EigOfTranspose(Matrix<Real>(*this, kTrans).View(), values.RowData(0),
                               values.RowData(1), vectors.View());
  if (real != nullptr) real->CopyFromVec(values.Row(0));
  if (imaginary != nullptr) imaginary->CopyFromVec(values.Row(1));
  if (p != nullptr) p->CopyFromMat(vectors, kTrans);
}

template <class Real>
void MatrixBase<Real>::SymPosSemiDefEig(Vec* s, Ops* p, Real tolerance) const {
  Vector<Real> values(this->NumRows(), kUndefined);
  Matrix<Real> vectors(this->NumRows(), this->NumRows(), kUndefined);
  SpMatrix<Real>(*this, kTakeMeanAndCheck).Eig(&values, &vectors);
  if (values.Dim() > 0 && values.Min() < -tolerance * values.Max()) {
    Warn(fmt::format("SymPosSemiDefEig: the matrix has the eigenvalue {}", values.Min()));
  }
  values.ApplyFloor(0);
  SortSvd(&values, &vectors);
  s->CopyFromVec(values);
  p->CopyFromMat(vectors);
}

template <class Real>
bool MatrixBase<Real>::Power(Real power) {
  CheckSquare(__func__, this->View().shape);
  const MatrixIndexT n = this->NumRows();
  Matrix<double> p(n, n, kUndefined);
  Vector<double> real(n, kUndefined);
  Vector<double> imaginary(n, kUndefined);
  Matrix<double>(*this).Eig(&p, &real, &imaginary);
  for (MatrixIndexT i = 0; i < n; ++i) {
    if (imaginary(i) == 0) {
      real(i) = std::pow(real(i), power);  // Even of a negative one, if the power is whole.
      if (!std::isfinite(real(i))) return false;
    } else {
      AttemptComplexPower(&real(i), &imaginary(i), power);
    }
  }
  Matrix<double> d(n, n, kUndefined);
  CreateEigenvalueMatrix(real, imaginary, &d);
  Matrix<double> inverse(p);
  inverse.Invert();
  Matrix<double> result(n, n, kUndefined);
  result.AddMatMatMat(1, p, kNoTrans, d, kNoTrans, inverse, kNoTrans, 0);
  this->CopyFromMat(result);
  return true;
}

template <class Real>
void MatrixBase<Real>::OrthogonalizeRows() {
  DOPPIO_CHECK(this->NumRows() <= this->NumCols(), "{} rows of the length {} cannot be orthogonal",
               this->NumRows(), this->NumCols());
  Matrix<double> basis(*this);
  uint64 draws = 0;  // From a stream of its own, so that the same input gives the same result.
  for (MatrixIndexT i = 0; i < basis.NumRows(); ++i) {
    SubVector<double> row = basis.Row(i);
    for (bool settled = false; !settled;) {
      if (!std::isnormal(VecVec(row, row))) {
        for (MatrixIndexT c = 0; c < row.Dim(); ++c)
          row(c) = static_cast<double>(static_cast<int64>(RandomStream{0, 0}.At(draws++).low));
      }
      row.Scale(1 / row.Norm(2));
      for (MatrixIndexT j = 0; j < i; ++j) row.AddVec(-VecVec(row, basis.Row(j)), basis.Row(j));
      settled = VecVec(row, row) > 0.01;  // Else what is left is mostly rounding error.
    }
    row.Scale(1 / row.Norm(2));
  }
  this->CopyFromMat(basis);
}

template <class Real>
void SortSvd(VectorBase<Real>* s, Given<MatrixBase<Real>>* u, Given<MatrixBase<Real>>* vt,
             bool by_magnitude) {
  if (u != nullptr) CheckSameDim(__func__, "s", s->Dim(), u->NumCols());
  if (vt != nullptr) CheckSameDim(__func__, "s", s->Dim(), vt->NumRows());
  const Vector<Real> values(*s);
  Vector<Real> keys(values);
  if (by_magnitude) keys.ApplyAbs();
  std::vector<int32> order(s->Dim());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int32 i, int32 j) { return keys(i) > keys(j); });
  for (MatrixIndexT i = 0; i < s->Dim(); ++i) (*s)(i) = values(order[i]);
  if (u != nullptr) u->CopyCols(Matrix<Real>(*u), order);
  if (vt != nullptr) vt->CopyRows(Matrix<Real>(*vt), order);
}

template <class Real>
void CreateEigenvalueMatrix(const VectorBase<Real>& real, const VectorBase<Real>& imaginary,
                            MatrixBase<Real>* d) {
  const MatrixIndexT n = real.Dim();
  DOPPIO_CHECK_DIM(imaginary, n);
  CheckSameShape(__func__, "D", d->View().shape, {n, n});
  d->SetZero();
  d->CopyDiagFromVec(real);
  for (MatrixIndexT i = 0; i < n; ++i) {
    if (imaginary(i) == 0) continue;
    DOPPIO_CHECK(i + 1 < n && ApproxEqual(imaginary(i + 1) / imaginary(i), -1),
                 "the complex eigenvalue {} (from 0) is not followed by its conjugate", i);
    (*d)(i, i + 1) = imaginary(i);
    (*d)(i + 1, i) = -imaginary(i);
    ++i;
  }
}

template <class Real>
bool AttemptComplexPower(Real* re, Real* im, Given<Real> power) {
  if (*im == 0 && (*re < 0 || (*re == 0 && power < 0))) return false;
  const std::complex<double> z =
      *im == 0 ? std::pow(double{*re}, power) : std::pow(std::complex<double>(*re, *im), power);
  *re = static_cast<Real>(z.real());
  *im = static_cast<Real>(z.imag());
  return true;
}

template <class Real>
void ComputePca(const MatrixBase<Real>& x, MatrixBase<Real>* u, Given<MatrixBase<Real>>* a,
                bool log_eigenvalues, bool /*exact*/) {
  const MatrixIndexT dim = x.NumCols(), kept = u->NumRows();
  const MatrixIndexT most = Smaller(x.NumRows(), dim);
  CheckRange(__func__, "components", 0, kept, most);
  CheckSameShape(__func__, "U", u->View().shape, {kept, dim});
  if (a != nullptr) CheckSameShape(__func__, "A", a->View().shape, {x.NumRows(), kept});
  if (kept == 0) return;
  CheckFinite(__func__, x);
  Vector<double> eigenvalues(most, kUndefined);
  Matrix<double> axes(most, dim, kUndefined);
  if (x.NumRows() >= dim) {
    SpMatrix<double> scatter(dim);
    constexpr MatrixIndexT kBlock = 4096;  // So that X is never held in double.
    for (int64 row = 0; row < x.NumRows(); row += kBlock) {
      const Matrix<double> block(x.RowRange(row, Smaller<int64>(kBlock, x.NumRows() - row)));
      scatter.AddMat2(1, block, kTrans, 1);
    }
    scatter.TopEigs(&eigenvalues, &axes);
    axes.Transpose();
  } else {
    Matrix<double>(x).Svd(&eigenvalues, nullptr, &axes);
    eigenvalues.ApplyPow(2);
  }
  if (log_eigenvalues) {
    detail::Log(fmt::format("ComputePca: kept the eigenvalues [ {:g} ], of a total of {:g}",
                            fmt::join(eigenvalues.Data(), eigenvalues.Data() + kept, " "),
                            eigenvalues.Sum()));
  }
  u->CopyFromMat(axes.RowRange(0, kept));
  if (a != nullptr) a->AddMatMat(1, x, kNoTrans, *u, kTrans, 0);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are types.
#define DOPPIO_INSTANTIATE(Real)                                                                \
  template void MatrixBase<Real>::Invert(Real*, Real*, bool);                                   \
  template void MatrixBase<Real>::InvertDouble(Real*, Real*, bool);                             \
  template Real MatrixBase<Real>::LogDet(Real*) const;                                          \
  template void MatrixBase<Real>::Svd(Vec*, Ops*, Ops*) const;                                  \
  template Real MatrixBase<Real>::Cond() const;                                                 \
  template Real MatrixBase<Real>::MinSingularValue() const;                                     \
  template void MatrixBase<Real>::Eig(Ops*, Vec*, Vec*) const;                                  \
  template void MatrixBase<Real>::SymPosSemiDefEig(Vec*, Ops*, Real) const;                     \
  template bool MatrixBase<Real>::Power(Real);                                                  \
  template void MatrixBase<Real>::OrthogonalizeRows();                                          \
  template void CreateEigenvalueMatrix(const VectorBase<Real>&, const VectorBase<Real>&,        \
                                       MatrixBase<Real>*);                                      \
  template bool AttemptComplexPower(Real*, Real*, Real);                                        \
  template void ComputePca(const MatrixBase<Real>&, MatrixBase<Real>*, MatrixBase<Real>*, bool, \
                           bool);                                                               \
  template void SortSvd(VectorBase<Real>*, MatrixBase<Real>*, MatrixBase<Real>*, bool);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
