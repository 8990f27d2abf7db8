/// Matrices in host memory. The methods that they share with CuMatrix are in matrix-ops.h and
/// owners.h.
#pragma once

#include "doppio/matrix/vector.h"

namespace doppio {

template <class Real>
class DOPPIO_API SubMatrix;

template <class Real>
class DOPPIO_API MatrixBase : public MatrixOps<Real, detail::Host> {
  using Host = detail::Host;
  using Ops = MatrixOps<Real, Host>;
  using Vec = VectorOps<Real, Host>;
  using Sp = SpOps<Real, Host>;
  using Tp = TpOps<Real, Host>;
  using Other = typename OtherReal<Real>::Real;
  using Flag = MatrixTransposeType;

 public:
  Real& Index(MatrixIndexT r, MatrixIndexT c) { return (*this)(r, c); }
  Real& operator()(MatrixIndexT r, MatrixIndexT c) { return *this->Address(r, c); }
  Real operator()(MatrixIndexT r, MatrixIndexT c) const { return *this->Address(r, c); }

  SubVector<Real> Row(MatrixIndexT r) const { return {*this, r}; }
  SubMatrix<Real> Range(MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
                        MatrixIndexT cols) const {
    return {*this, row, rows, col, cols};
  }
  SubMatrix<Real> RowRange(MatrixIndexT row, MatrixIndexT rows) const {
    return Range(row, rows, 0, this->NumCols());
  }
  SubMatrix<Real> ColRange(MatrixIndexT col, MatrixIndexT cols) const {
    return Range(0, this->NumRows(), col, cols);
  }

  /// The first column of each row's maximum, or -1 if the row is all NaN or -inf.
  void FindRowMaxId(std::vector<int32>* ids) const {
    ids->resize(this->NumRows());
    this->WriteRowMaxIds(ids->data());
  }

  using Ops::CopyFromMat;
  void CopyFromMat(const CompressedMatrix& a);
  void CopyRowFromVec(const Vec& v, MatrixIndexT r) { Row(r).CopyFromVec(v); }
  void CopyDiagFromVec(const Vec& v);
  /// For any shape.
  void SetUnit();
  /// The matrix must be square.
  void Transpose() { this->CopyFromMat(*this, kTrans); }

  // Vectors may have the other precision.

  using Ops::AddVecToCols;
  using Ops::AddVecToRows;
  using Ops::AddVecVec;
  void AddVecToRows(Real alpha, const VectorOps<Other, Host>& v) {
    Ops::AddVecToRows(alpha, Vector<Real>(v));
  }
  void AddVecToCols(Real alpha, const VectorOps<Other, Host>& v) {
    Ops::AddVecToCols(alpha, Vector<Real>(v));
  }
  void AddVecVec(Real alpha, const VectorOps<Other, Host>& u, const VectorOps<Other, Host>& v) {
    Ops::AddVecVec(alpha, Vector<Real>(u), Vector<Real>(v));
  }

  /// S += alpha A
  template <class Any>
  void AddSp(Real alpha, const SpOps<Any, Host>& a) {
    this->AddMat(alpha, detail::MatrixOwner<MatrixBase>(a));
  }

  // S = beta S + alpha (the product of the factors).

  void AddMatMatMat(Real alpha, const Ops& a, Flag ta, const Ops& b, Flag tb, const Ops& c, Flag tc,
                    Real beta);
  void AddSpMatSp(Real alpha, const Sp& a, const Ops& b, Flag tb, const Sp& c, Real beta);
  void AddSpSp(Real alpha, const Sp& a, const Sp& b, Real beta);
  void AddTpTp(Real alpha, const Tp& a, Flag ta, const Tp& b, Flag tb, Real beta);
  using Ops::AddMatSmat;
  using Ops::AddSmatMat;
  void AddMatSmat(Real alpha, const Ops& a, Flag ta, const Ops& b, Flag tb, Real beta) {
    this->AddMatMat(alpha, a, ta, b, tb, beta);
  }
  void AddSmatMat(Real alpha, const Ops& a, Flag ta, const Ops& b, Flag tb, Real beta) {
    this->AddMatMat(alpha, a, ta, b, tb, beta);
  }

  // Over all elements.

  /// Both return log sum e^x. A positive `prune` drops the terms that are further than it below the
  /// largest.
  Real ApplySoftMax();
  Real LogSumExp(Real prune = -1) const;
  Real LargestAbsElem() const;
  /// True if no element is further than `tolerance` from the unit matrix's, or from 0.
  bool IsUnit(Real tolerance = 1e-5) const;
  bool IsZero(Real tolerance = 1e-5) const { return LargestAbsElem() <= tolerance; }
  /// True if the magnitudes of the antisymmetric part, or of the elements off the diagonal, add up
  /// to at most `tolerance` times those of the rest.
  bool IsSymmetric(Real tolerance = 1e-5) const;
  bool IsDiagonal(Real tolerance = 1e-5) const;
  bool Equal(const Ops& a) const;

  // Decompositions. Outputs must have their sizes already.

  /// `log_det` gets log |det S|, and `sign` the sign of det S. A singular S throws; without
  /// need_inverse, S stays as it is, and a singular one gives -inf and 0.
  void Invert(Real* log_det = nullptr, Real* sign = nullptr, bool need_inverse = true);
  /// As Invert, but computed in double.
  void InvertDouble(Real* log_det = nullptr, Real* sign = nullptr, bool need_inverse = true);
  Real LogDet(Real* sign = nullptr) const;
  /// S = U diag(s) Vt, thin, with s falling. U and Vt may be null.
  void Svd(Vec* s, Ops* u, Ops* vt) const;
  void Svd(Vec* s) const { Svd(s, nullptr, nullptr); }
  void DestructiveSvd(Vec* s, Ops* u, Ops* vt) { Svd(s, u, vt); }
  /// The largest singular value over the least; infinity if that is 0.
  Real Cond() const;
  Real MinSingularValue() const;
  /// S P = P D, all real. For the eigenvalues x + iy and x - iy, D has the block (x, y; -y, x).
  void Eig(Ops* p, Vec* real, Vec* imaginary) const;
  /// S = P diag(s) P', with s falling and floored at 0. Warns if that changes an eigenvalue by more
  /// than `tolerance` times the largest.
  void SymPosSemiDefEig(Vec* s, Ops* p, Real tolerance = 0.001) const;
  /// S = S^power, through Eig. Returns false, and leaves S, if no real power exists.
  bool Power(Real power);
  /// Makes the rows orthonormal, from the first on. One that depends on those before is replaced.
  void OrthogonalizeRows();

 protected:
  MatrixBase() = default;
  ~MatrixBase() = default;
};

/// Owns its elements.
template <class Real>
class DOPPIO_API Matrix : public detail::MatrixOwner<MatrixBase<Real>> {
 public:
  using detail::MatrixOwner<MatrixBase<Real>>::MatrixOwner;
  Matrix() = default;
  explicit Matrix(const CompressedMatrix& a);

  Matrix& operator=(const MatrixBase<Real>& a) {
    this->Assign(a);
    return *this;
  }

  void RemoveRow(MatrixIndexT r);
};

/// A view. It owns nothing, copies are shallow, and a view of a const matrix is writable.
template <class Real>
class DOPPIO_API SubMatrix : public MatrixBase<Real> {
 public:
  SubMatrix(const MatrixBase<Real>& a, MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
            MatrixIndexT cols) {
    this->PointAt(a, row, rows, col, cols);
  }
  SubMatrix(const Real* data, MatrixIndexT rows, MatrixIndexT cols, MatrixIndexT stride) {
    this->PointAt(data, rows, cols, stride);
  }
  SubMatrix(const SubMatrix& other) : MatrixBase<Real>() { this->view_ = other.view_; }
  SubMatrix& operator=(const SubMatrix&) = delete;
};

}  // namespace doppio
