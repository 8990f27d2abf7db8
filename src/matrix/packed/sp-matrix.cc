// The calls that only host symmetric matrices have.

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <vector>

#include "doppio/base/log.h"
#include "doppio/matrix/host-functions.h"
#include "kernels/cpu/lapack.h"
#include "kernels/ops/triangles.h"
#include "matrix/bodies.h"
#include "matrix/packed/packed-views.h"

namespace doppio {
namespace {

/// Lets change(s) alter the eigenvalues.
template <class Real, class Change>
void ChangeEigenvalues(SpMatrix<Real>* a, Change change) {
  Vector<Real> s(a->NumRows(), kUndefined);
  Matrix<Real> p(a->NumRows(), a->NumRows(), kUndefined);
  a->Eig(&s, &p);
  change(s);
  a->AddMat2Vec(1, p, kNoTrans, s, 0);
}

template <class Real>
void FloorAtZero(const char* call, VectorOps<Real, Host>* s, Real tolerance) {
  if (s->Dim() > 0 && s->Min() < -tolerance * s->Max()) {
    Fail("{}: the matrix is not positive semidefinite: its eigenvalues run from {} to {}", call,
         s->Min(), s->Max());
  }
  s->ApplyFloor(0);
}

}  // namespace

template <class Real>
void SpMatrix<Real>::AddVecVec(Real alpha, const Vec& u, const Vec& v) {
  const MatrixIndexT n = this->NumRows();
  DOPPIO_CHECK_DIM(u, n);
  DOPPIO_CHECK_DIM(v, n);
  using Add = ops::AddPackedOuter<Real>;
  Snapshots snapshots(Host{});
  const Real* x = snapshots.Apart(Stored(*this), u.View()).data;
  const Real* y = snapshots.Apart(Stored(*this), v.View()).data;
  kernels::ForEach(Host{}, Add{this->Data(), alpha, x, y}, {n, n});
  kernels::ForEach(Host{}, Add{this->Data(), alpha, y, x}, {n, n});
}

template <class Real>
template <class Other>
void SpMatrix<Real>::AddDiagVec(Real alpha, const VectorOps<Other, Host>& v) {
  DOPPIO_CHECK_DIM(v, this->NumRows());
  for (MatrixIndexT i = 0; i < v.Dim(); ++i)
    (*this)(i, i) += alpha * static_cast<Real>(v.Data()[i]);
}

template <class Real>
void SpMatrix<Real>::AddMat2Sp(Real alpha, const Mat& a, Flag t, const Sp& b, Real beta) {
  Matrix<Real> full(*this);
  full.AddMatMatMat(alpha, a, t, Matrix<Real>(b), kNoTrans, a, Opposite(t), beta);
  this->CopyFromMat(full, kTakeLower);
}

template <class Real>
void SpMatrix<Real>::AddMat2Vec(Real alpha, const Mat& a, Flag t, const Vec& v, Real beta) {
  Matrix<Real> scaled(a, t);
  scaled.MulColsVec(v);
  Matrix<Real> full(*this);
  full.AddMatMat(alpha, scaled, kNoTrans, a, Opposite(t), beta);
  this->CopyFromMat(full, kTakeLower);
}

template <class Real>
void SpMatrix<Real>::AddVec2Sp(Real alpha, const Vec& v, const Sp& b, Real beta) {
  Matrix<Real> scaled(b);
  scaled.MulColsVec(v);
  Matrix<Real> full(*this);
  full.AddDiagVecMat(alpha, v, scaled, kNoTrans, beta);
  this->CopyFromMat(full, kTakeLower);
}

template <class Real>
void SpMatrix<Real>::Invert(Real* log_det, Real* sign, bool need_inverse) {
  Matrix<Real> full(*this);
  full.Invert(log_det, sign, need_inverse);
  if (need_inverse) this->CopyFromMat(full, kTakeMean);
}

template <class Real>
void SpMatrix<Real>::InvertDouble(Real* log_det, Real* sign, bool need_inverse) {
  Matrix<Real> full(*this);
  full.InvertDouble(log_det, sign, need_inverse);
  if (need_inverse) this->CopyFromMat(full, kTakeMean);
}

template <class Real>
Real SpMatrix<Real>::LogPosDefDet() const {
  TpMatrix<Real> factor(this->NumRows(), kUndefined);
  factor.Cholesky(*this);
  Vector<Real> diagonal(this->NumRows(), kUndefined);
  diagonal.CopyDiagFromTp(factor);
  return 2 * diagonal.SumLog();
}

template <class Real>
bool SpMatrix<Real>::IsPosDef() const {
  try {
    LogPosDefDet();
    return true;
  } catch (const OutOfMemoryError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

template <class Real>
void SpMatrix<Real>::Eig(Vec* s, Mat* p) const {
  DOPPIO_CHECK_DIM(*s, this->NumRows());
  Matrix<Real> full(*this);
  if (p != nullptr) DOPPIO_CHECK_SAME_SHAPE(full, *p);
  if (s->Dim() == 0) return;
  CheckFinite(__func__, full);
  kernels::cpu::SymmetricEig(full.View(), s->Data(), p != nullptr);
  if (p != nullptr) p->CopyFromMat(full, kTrans);
}

template <class Real>
void SpMatrix<Real>::SymPosSemiDefEig(Vec* s, Mat* p, Real tolerance) const {
  Eig(s, p);
  FloorAtZero(__func__, s, tolerance);
}

template <class Real>
void SpMatrix<Real>::TopEigs(Vec* s, Mat* p, MatrixIndexT /*lanczos_dim*/) const {
  const MatrixIndexT n = this->NumRows();
  CheckRange(__func__, "eigenvalues", 0, s->Dim(), n);
  if (s->Dim() == 0) return;
  Vector<Real> values(n, kUndefined);
  Matrix<Real> vectors(n, n, kUndefined);
  Eig(&values, &vectors);
  SortSvd(&values, &vectors);
  s->CopyFromVec(values.Range(0, s->Dim()));
  if (p != nullptr) p->CopyFromMat(vectors.ColRange(0, s->Dim()));
}

template <class Real>
Real SpMatrix<Real>::MaxAbsEig() const {
  Vector<Real> s(this->NumRows(), kUndefined);
  Eig(&s);
  return s.Norm(std::numeric_limits<Real>::infinity());
}

template <class Real>
void SpMatrix<Real>::PrintEigs(const char* name) const {
  Vector<Real> s(this->NumRows(), kUndefined);
  Eig(&s);
  detail::Log(fmt::format("the eigenvalues of {} are [ {:g} ]", name,
                          fmt::join(s.Data(), s.Data() + s.Dim(), " ")));
}

template <class Real>
void SpMatrix<Real>::Tridiagonalize(Mat* q) {
  const MatrixIndexT n = this->NumRows();
  Matrix<Real> full(*this);
  if (q != nullptr) DOPPIO_CHECK_SAME_SHAPE(full, *q);
  if (n == 0) return;
  CheckFinite(__func__, full);
  std::vector<Real> diagonal(n), beside(n);
  kernels::cpu::Tridiagonalize(full.View(), diagonal.data(), beside.data());
  this->SetZero();
  for (MatrixIndexT i = 0; i < n; ++i) {
    (*this)(i, i) = diagonal[i];
    if (i > 0) (*this)(i, i - 1) = beside[i - 1];
  }
  if (q != nullptr) q->CopyFromMat(full);
}

template <class Real>
void SpMatrix<Real>::Qr(Mat* q) {
  const MatrixIndexT n = this->NumRows();
  Vector<Real> s(n, kUndefined);
  Matrix<Real> p(n, n, kUndefined);
  Eig(&s, &p);
  if (q != nullptr) q->CopyFromMat(ProductOf<Real>(__func__, p, kTrans, *q, kNoTrans));
  this->SetZero();
  AddDiagVec(1, s);
}

template <class Real>
bool SpMatrix<Real>::IsTridiagonal(Real tolerance) const {
  Real on_band = 0, off_band = 0;
  for (MatrixIndexT r = 0; r < this->NumRows(); ++r) {
    for (MatrixIndexT c = 0; c <= r; ++c) {
      const Real magnitude = std::abs((*this)(r, c));
      if (std::isnan(magnitude)) return false;
      Real& largest = r - c <= 1 ? on_band : off_band;
      largest = Larger(largest, magnitude);
    }
  }
  return off_band <= tolerance * on_band;
}

template <class Real>
void SpMatrix<Real>::ApplyPow(Real power) {
  if (power == 1) return;
  ChangeEigenvalues(this, [&](Vector<Real>& s) {
    if (power != std::round(power)) FloorAtZero("ApplyPow", &s, static_cast<Real>(0.001));
    s.ApplyPow(power);
  });
}

template <class Real>
MatrixIndexT SpMatrix<Real>::ApplyFloor(Real floor) {
  MatrixIndexT count = 0;
  ChangeEigenvalues(this, [&](Vector<Real>& s) { s.ApplyFloor(floor, &count); });
  return count;
}

template <class Real>
MatrixIndexT SpMatrix<Real>::ApplyFloor(const Sp& f, Real alpha, bool verbose) {
  DOPPIO_CHECK(alpha > 0, "alpha is {} but must be positive", alpha);
  Matrix<Real> factor(f);
  factor.Scale(alpha);
  Matrix<Real> inverse(f.NumRows(), f.NumRows(), kUndefined);
  factor.Cholesky(&inverse);
  SpMatrix whitened(f.NumRows());
  whitened.AddMat2Sp(1, inverse, kNoTrans, *this);
  const MatrixIndexT count = whitened.ApplyFloor(1);
  if (verbose)
    detail::Log(fmt::format("ApplyFloor: raised {} of {} eigenvalues", count, f.NumRows()));
  AddMat2Sp(1, factor, kNoTrans, whitened);
  return count;
}

template <class Real>
MatrixIndexT SpMatrix<Real>::LimitCond(Real max_cond, bool invert) {
  DOPPIO_CHECK(max_cond > 1, "the limit is {} but must be above 1", max_cond);
  MatrixIndexT count = 0;
  ChangeEigenvalues(this, [&](Vector<Real>& s) {
    s.ApplyFloor(Larger(s.Max() / max_cond, static_cast<Real>(1e-40)), &count);
    if (invert) s.InvertElements();
  });
  return count;
}

template <class Real>
MatrixIndexT SpMatrix<Real>::LimitCondDouble(Real max_cond, bool invert) {
  SpMatrix<double> wide(*this);
  const MatrixIndexT count = wide.LimitCond(max_cond, invert);
  this->CopyFromSp(wide);
  return count;
}

template <class Real>
// NOLINTNEXTLINE(readability-identifier-naming)
void cblas_Xspmv(int32 n, Given<Real> alpha, const Real* packed, const Real* x, int32 x_step,
                 Given<Real> beta, Real* y, int32 y_step) {
  CheckLength(__func__, n);
  DOPPIO_CHECK(x_step != 0 && y_step != 0, "the steps are {} and {}, but neither may be 0", x_step,
               y_step);
  kernels::cpu::MultiplySymmetric(n, alpha, packed, x, x_step, beta, y, y_step);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define DOPPIO_INSTANTIATE(Real)                                                               \
  template void cblas_Xspmv(int32, Real, const Real*, const Real*, int32, Real, Real*, int32); \
  template class SpMatrix<Real>;                                                               \
  template void SpMatrix<Real>::AddDiagVec(Real, const VectorOps<float, detail::Host>&);       \
  template void SpMatrix<Real>::AddDiagVec(Real, const VectorOps<double, detail::Host>&);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
