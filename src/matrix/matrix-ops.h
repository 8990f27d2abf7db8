#pragma once

#include <iosfwd>

#include "doppio/matrix/matrix-common.h"

namespace doppio {

/// The methods of MatrixBase and CuMatrixBase. S is the object itself; op(A) is A or its transpose,
/// by the flag that follows it; * is the elementwise product. A mismatch of sizes throws. With
/// beta = 0 the old S is not read. S may be one of the inputs of an untransposed elementwise call,
/// but must not otherwise overlap any, unless a comment says so.
template <class Real, class Space>
class MatrixOps {
 public:
  MatrixOps(const MatrixOps&) = delete;
  MatrixOps& operator=(const MatrixOps&) = delete;

  MatrixIndexT NumRows() const { return view_.shape.rows; }
  MatrixIndexT NumCols() const { return view_.shape.cols; }
  MatrixIndexT Stride() const { return static_cast<MatrixIndexT>(view_.stride); }
  MatrixDim Dim() const { return {NumRows(), NumCols(), Stride()}; }
  size_t SizeInBytes() const { return sizeof(Real) * view_.stride * view_.shape.rows; }
  Real* Data() { return view_.data; }
  const Real* Data() const { return view_.data; }
  Real* RowData(MatrixIndexT r) { return Address(r, 0); }
  const Real* RowData(MatrixIndexT r) const { return Address(r, 0); }

  /// What the engines work on; not part of the public interface.
  const detail::View<Real>& View() const { return view_; }

  /// In Kaldi's binary or text form.
  void Write(std::ostream& out, bool binary) const;

 protected:
  using Mat = MatrixOps;
  using Vec = VectorOps<Real, Space>;
  using Indexes = detail::List<int32, Space>;
  using Ranges = detail::List<Int32Pair, Space>;

 public:
  // Fill and copy. Copies also go between precisions, and between the host and the device.

  void SetZero() { Set(0); }
  void Set(Real value);
  /// N(0, 1).
  void SetRandn();
  /// Strictly between 0 and 1.
  void SetRandUniform();
  /// S = op(A)
  template <class OtherReal, class OtherSpace>
  void CopyFromMat(const MatrixOps<OtherReal, OtherSpace>& a, MatrixTransposeType t = kNoTrans);
  template <class OtherReal, class OtherSpace>
  void CopyToMat(MatrixOps<OtherReal, OtherSpace>* a, MatrixTransposeType t = kNoTrans) const {
    a->CopyFromMat(*this, t);
  }
  /// v holds all rows end to end, or one row for all.
  template <class OtherReal, class OtherSpace>
  void CopyRowsFromVec(const VectorOps<OtherReal, OtherSpace>& v);
  /// v holds all columns end to end, or one column for all.
  void CopyColsFromVec(const Vec& v);
  void CopyColFromVec(const Vec& v, MatrixIndexT c);

  // Gather and scatter. A negative index stands for zeros. Indexes are not checked against A.

  /// S(r, c) = A(ix[r], c)
  void CopyRows(const Mat& a, const Indexes& ix);
  /// S(r, c) = A(r, ix[c])
  void CopyCols(const Mat& a, const Indexes& ix);
  /// S(r, c) += alpha A(ix[r], c)
  void AddRows(Real alpha, const Mat& a, const Indexes& ix);
  /// S(r, c) += A(r, ix[c])
  void AddCols(const Mat& a, const Indexes& ix);
  /// B(ix[r], c) += alpha S(r, c). The targets are distinct; a negative one is skipped.
  void AddToRows(Real alpha, const Indexes& ix, Mat* b) const;
  /// S(r, ix[r]) += alpha; a negative index is skipped.
  void AddToElements(Real alpha, const Indexes& ix);
  /// S(r, c) = the sum of A(r, j) for ranges[c].first <= j < ranges[c].second
  void SumColumnRanges(const Mat& a, const Ranges& ranges);

  // Elementwise.

  void Add(Real value);
  void Scale(Real factor);
  void InvertElements();
  /// For any shape.
  void AddToDiag(Real value);
  void MulElements(const Mat& a);
  void DivElements(const Mat& a);
  /// The larger, or smaller, of S and A.
  void Max(const Mat& a);
  void Min(const Mat& a);
  /// S(r, c) *= v(r)
  void MulRowsVec(const Vec& v);
  /// S(r, c) /= v(r)
  void DivRowsVec(const Vec& v);
  /// S(r, c) *= v(c)
  void MulColsVec(const Vec& v);
  /// S += alpha op(A). A may be S, transposed or not.
  void AddMat(Real alpha, const Mat& a, MatrixTransposeType t = kNoTrans);
  /// S(r, c) = beta S(r, c) + alpha v(c)
  void AddVecToRows(Real alpha, const Vec& v, Real beta = 1);
  /// S(r, c) = beta S(r, c) + alpha v(r)
  void AddVecToCols(Real alpha, const Vec& v, Real beta = 1);
  /// S = beta S + alpha A * B
  void AddMatMatElements(Real alpha, const Mat& a, const Mat& b, Real beta);
  /// S = beta S + alpha diag(v) op(A)
  void AddDiagVecMat(Real alpha, const Vec& v, const Mat& a, MatrixTransposeType t, Real beta = 1);
  /// S = beta S + alpha op(A) diag(v)
  void AddMatDiagVec(Real alpha, const Mat& a, MatrixTransposeType t, const Vec& v, Real beta = 1);
  /// 1 / (1 + e^-x)
  void Sigmoid(const Mat& x);
  void Tanh(const Mat& x);
  /// 1 where x > 0, else 0.
  void Heaviside(const Mat& x);
  void Exp(const Mat& x);
  void Log(const Mat& x);
  void Pow(const Mat& x, Real power);
  /// max(x, floor) and min(x, ceiling). NaN stays.
  void Floor(const Mat& x, Real floor);
  void Ceiling(const Mat& x, Real ceiling);
  void ApplyHeaviside() { Heaviside(*this); }
  void ApplyExp() { Exp(*this); }
  void ApplyLog() { Log(*this); }
  void ApplyPow(Real power) { Pow(*this, power); }
  void ApplyFloor(Real floor) { Floor(*this, floor); }
  void ApplyCeiling(Real ceiling) { Ceiling(*this, ceiling); }
  /// E * Y * (1 - Y). In every Diff call Y is the forward output, and E the derivative there.
  void DiffSigmoid(const Mat& y, const Mat& e);
  /// E * (1 - Y * Y)
  void DiffTanh(const Mat& y, const Mat& e);

  // Per row. S may be X, or E.

  /// e^x / sum e^x
  void SoftMaxPerRow(const Mat& x);
  /// x - log sum e^x
  void LogSoftMaxPerRow(const Mat& x);
  void ApplySoftMaxPerRow() { SoftMaxPerRow(*this); }
  void ApplyLogSoftMaxPerRow() { LogSoftMaxPerRow(*this); }
  /// y * (e - y . e)
  void DiffSoftmaxPerRow(const Mat& y, const Mat& e);
  /// e - exp(y) sum e
  void DiffLogSoftmaxPerRow(const Mat& y, const Mat& e);

  // Per group: G adjacent columns of the wide matrix belong to one column of the narrow.

  /// S is narrow: (sum |x|^p)^(1/p), for p >= 0. p = 0 counts non-zeros, and p = inf gives max |x|.
  /// No power overflows, except that p = 2 is the plain sum of squares.
  void GroupPnorm(const Mat& x, Real p);
  /// S is wide: sgn(x) (|x| / y)^(p - 1), and 0 where x or y is 0.
  void GroupPnormDeriv(const Mat& x, const Mat& y, Real p);
  /// The same, times the narrow E.
  void DiffGroupPnorm(const Mat& x, const Mat& y, const Mat& e, Real p);
  /// S is narrow.
  void GroupMax(const Mat& x);
  /// S is wide: 1 where x = y, else 0.
  void GroupMaxDeriv(const Mat& x, const Mat& y);
  /// S is wide: S(r, c) *= A(r, c / G)
  void MulRowsGroupMat(const Mat& a);

  // Products.

  /// S = beta S + alpha op(A) op(B)
  void AddMatMat(Real alpha, const Mat& a, MatrixTransposeType ta, const Mat& b,
                 MatrixTransposeType tb, Real beta);
  /// S += alpha u v'
  void AddVecVec(Real alpha, const Vec& u, const Vec& v);

  // Reductions.

  /// A host matrix sums in double.
  Real Sum() const;
  /// These pass over NaN, and throw on an empty matrix.
  Real Max() const;
  Real Min() const;
  Real FrobeniusNorm() const;
  Real Trace(bool check_square = true) const;
  /// |S - A| <= tolerance |S|, in the Frobenius norm.
  bool ApproxEqual(const Mat& a, float tolerance = 0.01F) const;

 protected:
  using SpaceType = Space;
  using RealType = Real;

  MatrixOps() = default;
  ~MatrixOps() = default;

  Real* Address(MatrixIndexT r, MatrixIndexT c) const {
    detail::CheckRange("matrix element", "rows", r, 1, NumRows());
    detail::CheckRange("matrix element", "columns", c, 1, NumCols());
    return view_.Row(r) + c;
  }

  /// Makes this object a view of a block of A, or of raw memory.
  void PointAt(const Mat& a, MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
               MatrixIndexT cols);
  void PointAt(const Real* data, MatrixIndexT rows, MatrixIndexT cols, MatrixIndexT stride);

  /// Writes the first column of each row's maximum, or -1 if the row is all NaN or -inf.
  void WriteRowMaxIds(int32* ids) const;

  detail::View<Real> view_;
};

/// The trace of A op(B); so kTrans gives the sum of A * B.
template <class Real, class Space>
Real TraceMatMat(const MatrixOps<Real, Space>& a, const MatrixOps<Real, Space>& b,
                 MatrixTransposeType t = kNoTrans);

template <class Real, class Space>
bool SameDim(const MatrixOps<Real, Space>& a, const MatrixOps<Real, Space>& b) {
  return a.NumRows() == b.NumRows() && a.NumCols() == b.NumCols();
}

/// The text form.
template <class Real, class Space>
std::ostream& operator<<(std::ostream& out, const MatrixOps<Real, Space>& a) {
  a.Write(out, /*binary=*/false);
  return out;
}

namespace cu {

/// Scales each row x, of width D, to a root mean square of `rms`: y = f x, with
/// f = max(x . x / (D rms^2), 2^-66)^(-1/2). With add_log, Y has one more column, for log(rms / f).
/// Y may start where X does.
template <class Real, class Space>
void NormalizePerRow(const MatrixOps<Real, Space>& x, Real rms, bool add_log,
                     MatrixOps<Real, Space>* y);

/// Takes the derivative E at that call's output back to X, and adds it to G. If G starts where E
/// does, it is overwritten instead.
template <class Real, class Space>
void DiffNormalizePerRow(const MatrixOps<Real, Space>& x, const MatrixOps<Real, Space>& e, Real rms,
                         bool add_log, MatrixOps<Real, Space>* g);

}  // namespace cu
}  // namespace doppio
