/// The operations of dense matrices, declared once for the host and the device.
#pragma once

#include <iosfwd>
#include <vector>

#include "doppio/matrix/matrix-common.h"

namespace doppio {

/// The methods of MatrixBase and CuMatrixBase. S is the object itself; op(A) is A or its transpose,
/// by the flag that follows it; * is the elementwise product. A mismatch of sizes throws. With
/// beta = 0 the old S is not read. S may overlap an input, which then counts as it was before the
/// call.
template <class Real, class Space>
class DOPPIO_API MatrixOps {
 public:
  MatrixOps(const MatrixOps&) = delete;
  MatrixOps& operator=(const MatrixOps&) = delete;

  MatrixIndexT NumRows() const { return view_.shape.rows; }
  MatrixIndexT NumCols() const { return view_.shape.cols; }
  MatrixIndexT Stride() const { return static_cast<MatrixIndexT>(view_.stride); }
  MatrixDim Dim() const { return {NumRows(), NumCols(), Stride()}; }
  size_t SizeInBytes() const { return sizeof(Real) * view_.stride * view_.shape.rows; }
  Real* Data() { return View().data; }
  const Real* Data() const { return View().data; }
  Real* RowData(MatrixIndexT r) { return Address(r, 0); }
  const Real* RowData(MatrixIndexT r) const { return Address(r, 0); }

  /// What the engines work on; not part of the public interface.
  const detail::View<Real>& View() const {
    detail::Accessed(Space{}, view_.data);
    return view_;
  }

  /// In Kaldi's binary or text form. Read takes either precision, and compressed data.
  void Write(std::ostream& out, bool binary) const;
  void Read(std::istream& in, bool binary, bool add = false);

 protected:
  using Mat = MatrixOps;
  using Vec = VectorOps<Real, Space>;
  using Sp = SpOps<Real, Space>;
  using Tp = TpOps<Real, Space>;
  using Sparse = detail::SparseIn<Real, Space>;
  using Indexes = detail::List<int32, Space>;
  using Pairs = detail::List<Int32Pair, Space>;
  using Sources = detail::List<const Real*, Space>;
  using Targets = detail::List<Real*, Space>;
  using Entries = std::vector<MatrixElement<Real>>;

 public:
  // Fill and copy. Copies also go between precisions, and between the host and the device.

  void SetZero() { Set(0); }
  void Set(Real value);
  /// N(0, 1).
  void SetRandn();
  /// Strictly between 0 and 1.
  void SetRandUniform();
  /// S = op(A)
  template <class Other, class OtherSpace>
  void CopyFromMat(const MatrixOps<Other, OtherSpace>& a, MatrixTransposeType t = kNoTrans);
  template <class Other, class OtherSpace>
  void CopyToMat(MatrixOps<Other, OtherSpace>* a, MatrixTransposeType t = kNoTrans) const {
    a->CopyFromMat(*this, t);
  }
  /// v holds all rows end to end, or one row for all.
  template <class Other, class OtherSpace>
  void CopyRowsFromVec(const VectorOps<Other, OtherSpace>& v);
  /// v holds all columns end to end, or one column for all.
  void CopyColsFromVec(const Vec& v);
  void CopyColFromVec(const Vec& v, MatrixIndexT c);
  template <class Other>
  void CopyFromSp(const SpOps<Other, Space>& sp);
  /// With zeros in the other triangle.
  template <class Other>
  void CopyFromTp(const TpOps<Other, Space>& tp, MatrixTransposeType t = kNoTrans);
  template <class Other>
  void CopyFromGeneralMat(const BasicGeneralMatrix<Other>& a, MatrixTransposeType t = kNoTrans) {
    a.CopyToMat(this, t);
  }
  /// Row r is A's row start + r, held between the rows `low` and `high`. S has end - start rows.
  void CopyRangeFromMatClamped(const Mat& a, int32 start, int32 end, int32 low, int32 high);
  /// For any shape.
  void SetZeroAboveDiag();
  void SetZeroUpperDiag() { SetZeroAboveDiag(); }
  void CopyLowerToUpper();
  void CopyUpperToLower();

  // Gather and scatter. A negative index or a null pointer stands for zeros as a source, and is
  // skipped as a target. Lists that lie on the GPU are not checked against the matrix.

  /// S(r, c) = A(ix[r], c)
  void CopyRows(const Mat& a, const Indexes& ix);
  /// S(r, c) = A(r, ix[c])
  void CopyCols(const Mat& a, const Indexes& ix);
  /// S(r, c) += alpha A(ix[r], c)
  void AddRows(Real alpha, const Mat& a, const Indexes& ix);
  /// S(r, c) += A(r, ix[c])
  void AddCols(const Mat& a, const Indexes& ix);
  /// S(r, c) *= A(ix[r], c); a negative index is skipped.
  void MulRows(const Mat& a, const Indexes& ix);
  /// These gather from a pointer for each row: S(r, c) = rows[r][c], or += alpha rows[r][c].
  void CopyRows(const Sources& rows);
  void AddRows(Real alpha, const Sources& rows);
  /// rows[r][c] = S(r, c), or += alpha S(r, c). On the GPU the targets must be distinct.
  void CopyToRows(const Targets& rows) const;
  void AddToRows(Real alpha, const Targets& rows) const;
  /// B(ix[r], c) += alpha S(r, c), likewise.
  void AddToRows(Real alpha, const Indexes& ix, Mat* b) const;
  /// S(r, ix[r]) += alpha
  void AddToElements(Real alpha, const Indexes& ix);
  /// S(r, c) = the sum of A(r, j) for ranges[c].first <= j < ranges[c].second
  void SumColumnRanges(const Mat& a, const Pairs& ranges);
  /// S(r, c) += the sum of A(j, c) for ranges[r].first <= j < ranges[r].second
  void AddRowRanges(const Mat& a, const Pairs& ranges);

  // Listed elements. Those that are listed more than once accumulate, in the order of the list.

  /// S(row, column) += alpha weight
  void AddElements(Real alpha, const Entries& entries);
  /// S(pairs[i]) += alpha x[i]. x may be in host or device memory.
  void AddElements(Real alpha, const Pairs& pairs, const Real* x);
  /// out[i] = S(pairs[i]), in host memory.
  void Lookup(const Pairs& pairs, Real* out) const;
  void Lookup(const std::vector<Int32Pair>& pairs, Real* out) const;
  void Lookup(const std::vector<Int32Pair>& pairs, std::vector<Real>* out) const {
    out->resize(pairs.size());
    Lookup(pairs, out->data());
  }
  /// S(row, column) += weight / P(row, column). `objective` gets the sum of weight log P, and
  /// `weight` that of the weights.
  void CompObjfAndDeriv(const Entries& entries, const Mat& p, Real* objective, Real* weight);
  /// logs(r) = log max(S(r, ix[r]), 1e-20), and then S(r, ix[r]) -= 1. Resizes `logs`.
  template <class Base>
  void DiffXent(const Indexes& ix, detail::VectorOwner<Base>* logs) {
    logs->Resize(NumRows(), kUndefined);
    WriteDiffXent(ix, logs);
  }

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
  /// S += alpha op(A)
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
  /// A * B / C, but A where C is 0. AddMatMatDivMat is Kaldi's older name for the same call.
  void SetMatMatDivMat(const Mat& a, const Mat& b, const Mat& c);
  void AddMatMatDivMat(const Mat& a, const Mat& b, const Mat& c) { SetMatMatDivMat(a, b, c); }
  /// If op(A) is at least as large as S, S += alpha (the sum of its S-sized tiles). Otherwise each
  /// A-sized tile of S += alpha A, and A must not be transposed.
  void AddMatBlocks(Real alpha, const Mat& a, MatrixTransposeType t = kNoTrans);
  /// 1 where S = A, else 0. Resizes `mask`.
  template <class Base>
  void EqualElementMask(const Mat& a, detail::MatrixOwner<Base>* mask) const {
    if (mask->NumRows() == NumRows() && mask->NumCols() == NumCols()) {
      return WriteEqualElementMask(a, mask);
    }
    detail::MatrixOwner<Base> resized(NumRows(), NumCols(), kUndefined);  // S or A may lie in it.
    WriteEqualElementMask(a, &resized);
    mask->Swap(&resized);
  }
  /// 1 / (1 + e^-x)
  void Sigmoid(const Mat& x);
  void Tanh(const Mat& x);
  /// 1 where x > 0, else 0.
  void Heaviside(const Mat& x);
  void Exp(const Mat& x);
  void Log(const Mat& x);
  void Pow(const Mat& x, Real power);
  /// |x|^power, negated where x < 0 if `keep_sign`.
  void PowAbs(const Mat& x, Real power, bool keep_sign = false);
  /// log(1 + e^x), and x itself beyond 10.
  void SoftHinge(const Mat& x);
  /// e^x, with x held between the bounds; NaN gives e^low.
  void ExpLimited(const Mat& x, Real low, Real high);
  /// e^x where x < 0, else x + 1.
  void ExpSpecial(const Mat& x);
  /// X, or E, times u(c) where x > 0 and v(c) elsewhere.
  void ParametricRelu(const Mat& x, const Vec& u, const Vec& v) { DiffParametricRelu(x, x, u, v); }
  void DiffParametricRelu(const Mat& x, const Mat& e, const Vec& u, const Vec& v);
  /// max(x, floor) and min(x, ceiling). NaN stays.
  void Floor(const Mat& x, Real floor);
  void Ceiling(const Mat& x, Real ceiling);
  void ApplyHeaviside() { Heaviside(*this); }
  void ApplyExp() { Exp(*this); }
  void ApplyLog() { Log(*this); }
  void ApplyPow(Real power) { Pow(*this, power); }
  void ApplyPowAbs(Real power, bool keep_sign = false) { PowAbs(*this, power, keep_sign); }
  void ApplyExpLimited(Real low, Real high) { ExpLimited(*this, low, high); }
  void ApplyExpSpecial() { ExpSpecial(*this); }
  void ApplyFloor(Real floor) { Floor(*this, floor); }
  void ApplyCeiling(Real ceiling) { Ceiling(*this, ceiling); }
  /// E * Y * (1 - Y). In every Diff call Y is the forward output, and E the derivative there.
  void DiffSigmoid(const Mat& y, const Mat& e);
  /// E * (1 - Y * Y)
  void DiffTanh(const Mat& y, const Mat& e);

  // Per row.

  /// e^x / sum e^x
  void SoftMaxPerRow(const Mat& x);
  /// x - log sum e^x
  void LogSoftMaxPerRow(const Mat& x);
  void ApplySoftMaxPerRow() { SoftMaxPerRow(*this); }
  void ApplyLogSoftMaxPerRow() { LogSoftMaxPerRow(*this); }
  void ApplySoftMaxPerRow(const Mat& x) { SoftMaxPerRow(x); }
  void ApplyLogSoftMaxPerRow(const Mat& x) { LogSoftMaxPerRow(x); }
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
  /// S is wide: GroupPnormDeriv's result, times the narrow E.
  void DiffGroupPnorm(const Mat& x, const Mat& y, const Mat& e, Real p);
  /// S is narrow: the largest x of each group.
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
  /// S = beta S + alpha op(A) op(A)', in the lower triangle alone.
  void SymAddMat2(Real alpha, const Mat& a, MatrixTransposeType t, Real beta);
  /// As AddMatMat, with one factor packed or sparse.
  void AddMatSp(Real alpha, const Mat& a, MatrixTransposeType ta, const Sp& b, Real beta);
  void AddSpMat(Real alpha, const Sp& a, const Mat& b, MatrixTransposeType tb, Real beta);
  void AddMatTp(Real alpha, const Mat& a, MatrixTransposeType ta, const Tp& b,
                MatrixTransposeType tb, Real beta);
  void AddTpMat(Real alpha, const Tp& a, MatrixTransposeType ta, const Mat& b,
                MatrixTransposeType tb, Real beta);
  void AddSmatMat(Real alpha, const Sparse& a, MatrixTransposeType ta, const Mat& b, Real beta);
  void AddMatSmat(Real alpha, const Mat& a, const Sparse& b, MatrixTransposeType tb, Real beta);
  /// S += alpha op(A)
  void AddSmat(Real alpha, const Sparse& a, MatrixTransposeType t = kNoTrans);

  // Factorisations. They read the lower triangle. If that is not positive definite they throw, name
  // the pivot, and leave S as it was.

  /// S = L, where L L' = S. `inverse`, if given, gets L^-1.
  void Cholesky(Mat* inverse = nullptr);
  /// S = S^-1, in both triangles.
  void SymInvertPosDef();

  // Reductions.

  /// The CPU sums in double.
  Real Sum() const;
  /// These pass over NaN, and throw on an empty matrix.
  Real Max() const;
  Real Min() const;
  Real FrobeniusNorm() const;
  Real Trace(bool check_square = true) const;
  /// |S - A| <= tolerance |S|, in the Frobenius norm.
  bool ApproxEqual(const Mat& a, float tolerance = 0.01F) const;

  /// Host or Device; not part of the public interface.
  using SpaceType = Space;

 protected:
  using RealType = Real;

  MatrixOps() = default;
  ~MatrixOps() = default;

  Real* Address(MatrixIndexT r, MatrixIndexT c) const {
    detail::CheckRange("matrix element", "rows", r, 1, NumRows());
    detail::CheckRange("matrix element", "columns", c, 1, NumCols());
    return View().Row(r) + c;
  }

  /// Makes this object a view of a block of A, or of raw memory.
  void PointAt(const Mat& a, MatrixIndexT row, MatrixIndexT rows, MatrixIndexT col,
               MatrixIndexT cols);
  void PointAt(const Real* data, MatrixIndexT rows, MatrixIndexT cols, MatrixIndexT stride);

  /// Writes the first column of each row's maximum, or -1 if the row is all NaN or -inf.
  void WriteRowMaxIds(int32* ids) const;
  /// |S - I|^2, in the Frobenius norm.
  Real SquaredDistanceFromUnit() const;

  detail::View<Real> view_;

 private:
  void WriteEqualElementMask(const Mat& a, Mat* mask) const;
  void WriteDiffXent(const Indexes& ix, Vec* logs);
};

}  // namespace doppio
