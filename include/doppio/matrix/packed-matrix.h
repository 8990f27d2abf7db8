/// Packed matrices in host memory. The methods that they share with their Cu twins are in
/// packed-ops.h.
#pragma once

#include "doppio/matrix/matrix.h"
#include "doppio/matrix/packed-ops.h"

namespace doppio {

template <class Real>
using PackedMatrix = PackedOps<Real, detail::Host>;

/// Symmetric.
template <class Real>
class DOPPIO_API SpMatrix : public SpOps<Real, detail::Host> {
  using Host = detail::Host;
  using Sp = SpOps<Real, Host>;
  using Tp = TpOps<Real, Host>;
  using Mat = MatrixOps<Real, Host>;
  using Vec = VectorOps<Real, Host>;
  using Flag = MatrixTransposeType;

 public:
  using Sp::Sp;

  /// S += alpha (u v' + v u')
  void AddVecVec(Real alpha, const Vec& u, const Vec& v);
  /// S += alpha diag(v)
  template <class Other>
  void AddDiagVec(Real alpha, const VectorOps<Other, Host>& v);

  // S = beta S + alpha F M F', where F is op(A), or diag(v) in the last. M is B, I or diag(v).

  void AddMat2Sp(Real alpha, const Mat& a, Flag t, const Sp& b, Real beta = 0);
  void AddSmat2Sp(Real alpha, const Mat& a, Flag t, const Sp& b, Real beta = 0) {
    AddMat2Sp(alpha, a, t, b, beta);
  }
  void AddTp2Sp(Real alpha, const Tp& a, Flag t, const Sp& b, Real beta = 0) {
    AddMat2Sp(alpha, Matrix<Real>(a), t, b, beta);
  }
  void AddTp2(Real alpha, const Tp& a, Flag t, Real beta = 0) {
    this->AddMat2(alpha, Matrix<Real>(a), t, beta);
  }
  void AddMat2Vec(Real alpha, const Mat& a, Flag t, const Vec& v, Real beta = 0);
  void AddVec2Sp(Real alpha, const Vec& v, const Sp& b, Real beta);

  // As for the full matrix.

  bool IsUnit(Real tolerance = 1e-5) const { return Matrix<Real>(*this).IsUnit(tolerance); }
  bool IsZero(Real tolerance = 1e-5) const { return Matrix<Real>(*this).IsZero(tolerance); }
  bool IsDiagonal(Real tolerance = 1e-5) const { return Matrix<Real>(*this).IsDiagonal(tolerance); }
  void Invert(Real* log_det = nullptr, Real* sign = nullptr, bool need_inverse = true);
  void InvertDouble(Real* log_det = nullptr, Real* sign = nullptr, bool need_inverse = true);
  Real LogDet(Real* sign = nullptr) const { return Matrix<Real>(*this).LogDet(sign); }
  Real Cond() const { return Matrix<Real>(*this).Cond(); }

  /// Throws unless S is positive definite.
  Real LogPosDefDet() const;
  bool IsPosDef() const;

  // Eigenvalues. Outputs must have their sizes already.

  /// S = P diag(s) P', with s rising.
  void Eig(Vec* s, Mat* p = nullptr) const;
  /// As Eig, with s floored at 0. Throws if one is below -tolerance times the largest.
  void SymPosSemiDefEig(Vec* s, Mat* p, Real tolerance = 0.001) const;
  /// The s.Dim() eigenpairs of the largest magnitude, falling. They are exact, so the last argument
  /// has no effect.
  void TopEigs(Vec* s, Mat* p, MatrixIndexT lanczos_dim = 0) const;
  Real MaxAbsEig() const;
  /// Logs them under that name.
  void PrintEigs(const char* name) const;
  /// S = Q S Q', which is tridiagonal. Q, unless null, gets that orthogonal matrix.
  void Tridiagonalize(Mat* q);
  /// Makes a tridiagonal S diagonal. Q, unless null, changes so that Q' S Q stays the same.
  void Qr(Mat* q);
  /// True if the largest magnitude off the three diagonals is at most `tolerance` times that on
  /// them.
  bool IsTridiagonal(Real tolerance = 1e-5) const;
  /// Unless the power is whole, S must be positive semidefinite.
  void ApplyPow(Real power);
  /// The floors return the number of eigenvalues that they raised.
  MatrixIndexT ApplyFloor(Real floor);
  /// With L L' = alpha F, floors the eigenvalues of L^-1 S L'^-1 at 1.
  MatrixIndexT ApplyFloor(const Sp& f, Real alpha = 1, bool verbose = false);
  /// Floors at the largest over max_cond, and then inverts S if asked to.
  MatrixIndexT LimitCond(Real max_cond = 1e5, bool invert = false);
  MatrixIndexT LimitCondDouble(Real max_cond = 1e5, bool invert = false);
};

/// Lower triangular.
template <class Real>
class DOPPIO_API TpMatrix : public TpOps<Real, detail::Host> {
  using Tp = TpOps<Real, detail::Host>;

 public:
  using Tp::Tp;

  /// Above the diagonal a const matrix reads 0, and any other throws.
  Real operator()(MatrixIndexT r, MatrixIndexT c) const {
    const Real* element = this->Address(r, c);
    return c > r ? 0 : *element;
  }
  Real& operator()(MatrixIndexT r, MatrixIndexT c) {
    detail::CheckRange("triangular element", "stored columns of its row", c, 1, int64{r} + 1);
    return *this->Address(r, c);
  }

  using Tp::CopyFromMat;
  void CopyFromMat(const TpOps<Real, detail::Device>& a) { this->CopyFromTp(a); }
  /// S += alpha A
  void AddTp(Real alpha, const Tp& a) { this->AddPacked(alpha, a); }
  void InvertDouble() { this->Invert(); }
  Real Determinant() const {
    double product = 1;
    for (MatrixIndexT i = 0; i < this->NumRows(); ++i) product *= (*this)(i, i);
    return static_cast<Real>(product);
  }
};

}  // namespace doppio
