// The calls that only the host classes have.

#include <cmath>

#include "support/testing.h"

namespace doppio::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;
using HostOnly = OnBoth;

TEST_EACH_PRECISION(HostOnly, Vectors) {
  using Other = typename OtherReal<Real>::Real;
  const auto a = Parse<Matrix<Real>>("[ 1 -2; 4 0 ]");
  const auto sp = Parse<SpMatrix<Real>>("[ 1 2 3 ]");
  const auto tp = Parse<TpMatrix<Real>>("[ 2 1 4 ]");
  Vector<Real> v(4);
  v.CopyColsFromMat(a);
  int32 at = -1;
  EXPECT_EQ(v.Max(&at), 4);
  EXPECT_EQ(at, 1);
  EXPECT_EQ(v.Min(&at), -2);
  EXPECT_EQ(at, 2);
  v.ApplyPowAbs(-1, true);
  EXPECT_THAT(Elements(v), ElementsAre(1, 0.25, -0.5, 0));
  v.ApplyAbs();
  v.RemoveElement(1);
  EXPECT_THAT(Elements(v), ElementsAre(1, 0.5, 0));
  EXPECT_EQ(v.SizeInBytes(), 3 * sizeof(Real));
  v.CopyFromPacked(sp);
  EXPECT_EQ(v.ApplyFloor(Parse<Vector<Real>>("[ 2 2 2 ]")), 1);
  EXPECT_NEAR(v.SumLog(), std::log(12), kTolerance<Real>);
  EXPECT_NEAR(v.LogSumExp(), std::log(2 * std::exp(2) + std::exp(3)), kTolerance<Real>);
  EXPECT_EQ(v.LogSumExp(0.5), 3);
  v.Resize(2);
  EXPECT_TRUE(v.IsZero());
  v.CopyRowFromSp(sp, 0);
  const auto other = Parse<Vector<Other>>("[ 2 4 ]");
  v.MulElements(other);
  v.AddVec2(1, other);
  v.DivElements(other);
  EXPECT_THAT(Elements(v), ElementsAre(3, 6));
  v.AddVecDivVec(3, a.Row(0), v, 2);
  v.AddMatSvec(1, a, kNoTrans, a.Row(1), 1);
  EXPECT_THAT(Elements(v), ElementsAre(11, 27));
  for (const MatrixTransposeType t : {kNoTrans, kTrans}) {
    v.MulTp(tp, t);
    v.Solve(tp, t);
    EXPECT_THAT(Elements(v), ElementsAre(11, 27));
  }
  v.CopyDiagFromSp(sp);
  v.ApplyLogAndCopy(v);
  v.Sigmoid(v);
  v.Tanh(v);
  EXPECT_THAT(Elements(v),
              Pointwise(DoubleNear(kTolerance<Real>), {std::tanh(0.5), std::tanh(0.75)}));
  v.CopyDiagFromTp(tp);
  int32 ones = 0;
  std::srand(1);
  for (int i = 0; i < 3000; ++i) ones += v.RandCategorical();
  EXPECT_NEAR(ones, 2000, 120);
  v.CopyRowFromMat(Matrix<Other>(a), 1);
  EXPECT_EQ(v.RandCategorical(), 0);
}

TEST_EACH_PRECISION(HostOnly, Matrices) {
  const auto other = Parse<Vector<typename OtherReal<Real>::Real>>("[ 1 2 ]");
  Matrix<Real> a(2, 2);
  a.SetUnit();
  EXPECT_TRUE(a.IsUnit() && a.IsDiagonal() && a.IsSymmetric() && !a.IsZero());
  a.CopyDiagFromVec(Vector<Real>(other));
  a.AddVecToRows(1, other);
  a.AddVecToCols(10, other);
  a.AddVecVec(100, other, other);
  a.AddSp(1000, Parse<SpMatrix<float>>("[ 1 2 3 ]"));
  a.RowRange(0, 2).Transpose();
  EXPECT_TRUE(a.Equal(Parse<Matrix<Real>>("[ 1112 2221; 2212 3424 ]")));
  EXPECT_FALSE(a.IsUnit() || a.IsDiagonal() || a.IsSymmetric());
  a.CopyRowFromVec(a.Row(0), 1);
  a.Index(1, 0) = -3000;
  EXPECT_EQ(a.LargestAbsElem(), 3000);
  EXPECT_NEAR(a.LogSumExp(), 2221 + std::log(2), 1000 * kTolerance<Real>);
  EXPECT_NEAR(a.ApplySoftMax(), 2221 + std::log(2), 1000 * kTolerance<Real>);
  a.RemoveRow(0);
  EXPECT_THAT(Elements(a), ElementsAre(0, 0.5));
}

TEST_EACH_PRECISION(HostOnly, Products) {
  const Matrix<Real> a(Random(5, 5));
  const SpMatrix<Real> sp(a);
  const TpMatrix<Real> tp(a);
  const SubVector<Real> v = a.Row(0);
  const Matrix<double> full(a, kNoTrans);
  const Matrix<double> sym(sp);
  const Matrix<double> low(tp);
  Matrix<double> diag(5, 5);
  diag.CopyDiagFromVec(full.Row(0));
  Matrix<Real> s(5, 5);
  s.AddMatMatMat(1, a, kTrans, a, kNoTrans, a, kNoTrans, 0);
  EXPECT_CLOSE(s, Times(Times(full, full, kTrans), full));
  const double tolerance = 500 * kTolerance<Real>;
  EXPECT_NEAR(TraceMatMatMat(a, kTrans, a, kNoTrans, a, kNoTrans), TraceMat(s), tolerance);
  s.AddSpMatSp(1, sp, a, kTrans, sp, 0);
  EXPECT_CLOSE(s, Times(Times(sym, full, kNoTrans, kTrans), sym));
  EXPECT_NEAR(TraceMatSpMatSp(a, kNoTrans, sp, a, kTrans, sp), TraceMatMat(a, s), tolerance);
  s.AddSpSp(1, sp, sp, 0);
  EXPECT_CLOSE(s, Times(sym, sym));
  s.AddTpTp(1, tp, kTrans, tp, kNoTrans, 0);
  EXPECT_CLOSE(s, Times(low, low, kTrans));
  s.AddMatSmat(2, a, kTrans, a, kNoTrans, 0);
  s.AddSmatMat(-1, a, kTrans, a, kNoTrans, 1);
  EXPECT_CLOSE(s, Times(full, full, kTrans));
  EXPECT_NEAR(TraceMatSpMat(a, kNoTrans, sp, a, kTrans), TraceSpMat(sp, s), tolerance);
  EXPECT_NEAR(VecSpVec(v, sp, v), VecMatVec(full.Row(0), sym, full.Row(0)), tolerance);
  EXPECT_NEAR(TraceSpSpLower(sp, sp),
              TraceMatMat(Matrix<double>(TpMatrix<double>(sym)), sym, kTrans), tolerance);

  SpMatrix<Real> p(5);
  p.AddSmat2Sp(1, a, kTrans, sp);
  EXPECT_CLOSE(p, Times(Times(full, sym, kTrans), full));
  p.AddTp2Sp(1, tp, kTrans, sp);
  EXPECT_CLOSE(p, Times(Times(low, sym, kTrans), low));
  p.AddTp2(1, tp, kTrans);
  EXPECT_CLOSE(p, Times(low, low, kTrans));
  p.AddMat2Vec(1, a, kTrans, v);
  EXPECT_CLOSE(p, Times(Times(full, diag, kTrans), full));
  p.AddVec2Sp(1, v, sp, 0);
  EXPECT_CLOSE(p, Times(Times(diag, sym), diag));
  p.SetZero();
  EXPECT_TRUE(p.IsZero());
  p.AddDiagVec(1, v);
  EXPECT_TRUE(p.IsDiagonal() && !p.IsUnit());
  p.AddVecVec(1, v, a.Row(1));
  diag.AddVecVec(1, full.Row(0), full.Row(1));
  diag.AddVecVec(1, full.Row(1), full.Row(0));
  EXPECT_CLOSE(p, diag);
}

TEST_EACH_PRECISION(HostOnly, Inverses) {
  const auto a = Parse<Matrix<Real>>("[ 1 2; 3 4 ]");
  Matrix<Real> b(a);
  Real log_det = 0;
  Real sign = 0;
  b.Invert(&log_det, &sign);
  EXPECT_CLOSE(b, Parse<Matrix<double>>("[ -2 1; 1.5 -0.5 ]"));
  EXPECT_NEAR(log_det * sign, -std::log(2), kTolerance<Real>);
  b.InvertDouble();
  EXPECT_CLOSE(b, a);
  b.Set(1);
  EXPECT_EQ(b.LogDet(&sign), -INFINITY);
  EXPECT_EQ(sign, 0);
  EXPECT_ERROR(b.Invert(), "singular");
  auto sp = Parse<SpMatrix<Real>>("[ 1 2 1 ]");
  EXPECT_FALSE(sp.IsPosDef());
  EXPECT_NEAR(sp.LogDet() + sp.Cond(), std::log(3) + 3, kTolerance<Real>);
  sp.Invert();
  EXPECT_NEAR(sp(1, 0), 2.0 / 3, kTolerance<Real>);
  sp.InvertDouble();
  sp.AddToDiag(2);
  EXPECT_NEAR(sp.LogPosDefDet(), std::log(5), kTolerance<Real>);
  TpMatrix<Real> tp(2);
  tp.CopyFromVec(Parse<Vector<float>>("[ 2 1 4 ]"));
  tp.AddTp(1, tp);
  tp.InvertDouble();
  EXPECT_EQ(tp.Determinant(), 1.0 / 32);
  EXPECT_EQ(std::as_const(tp)(0, 1), 0);
  EXPECT_ERROR(tp(0, 1) = 1, "not among");
}

TEST_EACH_PRECISION(HostOnly, Decompositions) {
  for (const auto& [rows, cols] : {std::pair{9, 4}, {4, 9}}) {
    Matrix<Real> a(Random(rows, cols));
    Vector<Real> s(4);
    Vector<Real> alone(4);
    Matrix<Real> u(rows, 4);
    Matrix<Real> vt(4, cols);
    a.Svd(&s, nullptr, &vt);
    a.Svd(&alone);
    EXPECT_TRUE(s.ApproxEqual(alone, kTolerance<Real>));
    Matrix<Real>(a).DestructiveSvd(&s, &u, &vt);
    EXPECT_TRUE(s.ApproxEqual(alone, kTolerance<Real>));
    EXPECT_EQ(a.Cond(), alone(0) / a.MinSingularValue());
    s.Scale(-1);
    SortSvd(&s, &u, &vt, /*by_magnitude=*/false);
    EXPECT_EQ(s(0), s.Max());
    u.MulColsVec(s);
    u.Scale(-1);
    EXPECT_CLOSE(Times(ToHost(u), ToHost(vt)), a);
    vt.Row(2).CopyFromVec(vt.Row(0));
    vt.Row(3).SetZero();
    vt.OrthogonalizeRows();
    EXPECT_TRUE(Times(ToHost(vt), ToHost(vt), kNoTrans, kTrans).IsUnit(kTolerance<Real>));
  }
  const auto rotation = Parse<Matrix<Real>>("[ 1 -2 0; 3 1 1; 0 1 4 ]");
  Matrix<Real> p(3, 3);
  Vector<Real> real(3);
  Vector<Real> imaginary(3);
  rotation.Eig(&p, &real, &imaginary);
  Matrix<double> d(3, 3);
  d.CopyDiagFromVec(Vector<double>(real));
  int32 i = 0;
  ASSERT_GT(imaginary.Max(&i), 0);
  d(i, i + 1) = imaginary(i);
  d(i + 1, i) = -imaginary(i);
  EXPECT_CLOSE(Times(ToHost(rotation), ToHost(p)), Times(ToHost(p), d));
  Matrix<Real> root(rotation);
  EXPECT_TRUE(root.Power(0.5));
  EXPECT_CLOSE(Times(ToHost(root), ToHost(root)), rotation);
  EXPECT_FALSE(Parse<Matrix<Real>>("[ -1 ]").Power(0.5));
  EXPECT_ERROR(Parse<Matrix<Real>>("[ nan ]").Cond(), "NaN");
}

TEST_EACH_PRECISION(HostOnly, Eigenvalues) {
  Matrix<Real> basis(Random(3, 3));
  basis.OrthogonalizeRows();
  const auto with = [&](const char* values) {
    SpMatrix<Real> a(3);
    a.AddMat2Vec(1, basis, kTrans, Parse<Vector<Real>>(values));
    return a;
  };
  Vector<Real> s(3);
  Matrix<Real> p(3, 3);
  SpMatrix<Real> a = with("[ 1 -9 4 ]");
  a.Eig(&s, &p);
  SpMatrix<Real> b(3);
  b.AddMat2Vec(1, p, kNoTrans, s);
  EXPECT_CLOSE(b, a);
  EXPECT_NEAR(a.MaxAbsEig(), 9, kTolerance<Real>);
  EXPECT_ERROR(a.SymPosSemiDefEig(&s, &p), "not positive semidefinite");
  Vector<Real> top(2);
  Matrix<Real> top_vectors(3, 2);
  a.TopEigs(&top, &top_vectors);
  EXPECT_THAT(Elements(top), Pointwise(DoubleNear(kTolerance<Real>), {-9, 4}));
  EXPECT_EQ(a.ApplyFloor(0.25), 1);
  a.ApplyPow(0.5);
  EXPECT_CLOSE(a, with("[ 1 0.5 2 ]"));
  Matrix<Real>(a).SymPosSemiDefEig(&s, &p);
  EXPECT_THAT(Elements(s), Pointwise(DoubleNear(kTolerance<Real>), {2.0, 1.0, 0.5}));
  EXPECT_EQ(a.ApplyFloor(with("[ 1 0.125 0.5 ]"), 2), 1);
  EXPECT_CLOSE(a, with("[ 2 0.5 2 ]"));
  EXPECT_EQ(a.LimitCondDouble(2, /*invert=*/true), 1);
  EXPECT_EQ(a.LimitCond(3), 0);
  EXPECT_CLOSE(a, with("[ 0.5 1 0.5 ]"));
}

TEST_EACH_PRECISION(HostOnly, SparseRows) {
  SparseVector<Real> v(4, {{2, -1}, {0, 1}, {2, -2}, {1, 0}, {0, -2}});
  int32 at = -1;
  EXPECT_EQ(v.Max(&at), 0);
  EXPECT_EQ(at, 1);
  v.Scale(2);
  Vector<Real> dense(4);
  v.CopyElementsToVec(&dense);
  EXPECT_THAT(Elements(dense), ElementsAre(-2, 0, -6, 0));
  EXPECT_EQ(VecSvec(dense, v), 40);
  SparseVector<float> narrow;
  narrow.CopyFromSvec(v);
  narrow.Resize(2, kCopyData);
  EXPECT_EQ(narrow.Data()[narrow.NumElements() - 1].second, -2);
  SparseVector<Real> drawn(9);
  drawn.SetRandn(0);
  drawn.Swap(&v);
  EXPECT_EQ(v.NumElements(), 9);

  std::vector<SparseMatrix<Real>> parts(3, SparseMatrix<Real>(1, 4));
  parts[1] = {};
  parts[2].SetRow(0, drawn);
  SparseMatrix<Real> a;
  a.AppendSparseMatrixRows(&parts);
  a.Scale(0.5);
  SparseMatrix<double> wide;
  a.CopyToSmat(&wide);
  Matrix<double> full(2, 4);
  wide.AddToMat(3, &full);
  EXPECT_THAT(Elements(full), ElementsAre(0, 0, 0, 0, -3, 0, -9, 0));
  Vector<Real> stored(a.NumElements());
  a.CopyElementsToVec(&stored);
  EXPECT_EQ(stored.Sum(), a.Data()[1].Sum());
  a.SetRandn(1);
  EXPECT_EQ(std::as_const(a).Data()[1].NumElements(), 0);
}

TEST_EACH_PRECISION(HostOnly, CompressedPieces) {
  const Matrix<Real> source(Random(20, 5));
  for (const CompressionMethod method : {kSpeechFeature, kTwoByteAuto, kOneByteAuto}) {
    CompressedMatrix whole(source, method);
    const Matrix<Real> a(whole);
    EXPECT_TRUE(a.ApproxEqual(source, 0.03));
    Matrix<Real> expected(12, 2);
    expected.CopyRangeFromMatClamped(a.ColRange(1, 2), -2, 10, 0, 19);
    Matrix<Real> piece(12, 2);
    piece.CopyFromMat(CompressedMatrix(whole, -2, 12, 1, 2, /*pad=*/true));
    EXPECT_TRUE(piece.Equal(expected));
    Vector<Real> row(5);
    Vector<Real> column(20);
    whole.CopyRowToVec(3, &row);
    whole.CopyColToVec(4, &column);
    EXPECT_EQ(Elements(row), Elements(a.Row(3)));
    EXPECT_EQ(Elements(column), Elements(a.ColRange(4, 1)));
    whole.Scale(2);
    whole.CopyToMat(8, 3, &piece);
    piece.Scale(0.5);
    EXPECT_TRUE(piece.Equal(a.Range(8, 12, 3, 2)));
    EXPECT_EQ(Bytes(Reread<CompressedMatrix>(whole, true), true), Bytes(whole, true));
  }
  EXPECT_ERROR(CompressedMatrix(Parse<Matrix<Real>>("[ 1 nan ]")), "NaN");
}

TEST_EACH_PRECISION(HostOnly, LongProducts) {
  const Matrix<Real> a(Random(3, 4));
  const SpMatrix<Real> middle{Matrix<Real>(PositiveDefinite(3))};
  SpMatrix<Real> result(4);
  result.AddMat2Sp(1, a, kTrans, middle);
  EXPECT_CLOSE(result, Times(ToHost(a), Times(Matrix<double>(middle), ToHost(a)), kTrans));
  const double norm = Times(ToHost(a), ToHost(a), kTrans).FrobeniusNorm();
  EXPECT_NEAR(TraceMatMatMatMat(a, kTrans, a, kNoTrans, a, kTrans, a, kNoTrans) / norm / norm, 1,
              kTolerance<Real>);
}

TEST_EACH_PRECISION(HostOnly, SparseOnesResizeAndSwap) {
  const SparseVector<Real> row(Parse<Vector<Real>>("[ 0 3 0 ]"));
  Vector<double> dense(row.Dim());
  row.AddToVec(2, &dense);
  EXPECT_THAT(Elements(dense), ElementsAre(0, 6, 0));
  EXPECT_EQ(row.Data()->first, 1);
  SparseMatrix<Real> a;
  a.Resize(2, 3);
  a.SetRow(1, row);
  SparseMatrix<Real> b;
  b.CopyFromSmat(a, kTrans);
  a.Swap(&b);
  EXPECT_THAT((std::vector{a.NumRows(), a.NumCols()}), ElementsAre(3, 2));
  EXPECT_EQ(a.Row(1).Sum(), 3);
}

TEST(GeneralMatrices, TakeTheKindThatIsAssigned) {
  const auto full = Parse<Matrix<float>>("[ 1 7 ]");
  CompressedMatrix compressed;
  compressed = full;
  GeneralMatrix general;
  EXPECT_EQ((general = compressed).Type(), kCompressedMatrix);
  EXPECT_EQ((general = SparseMatrix<float>(full)).Type(), kSparseMatrix);
  EXPECT_EQ((general = full).Type(), kFullMatrix);
  compressed.CopyFromMat(full, kOneByteZeroOne);
  Matrix<double> column(2, 1);
  compressed.CopyToMat(&column, kTrans);
  EXPECT_THAT(Elements(column), ElementsAre(1, 1));
  compressed.Clear();
  EXPECT_EQ(compressed.NumRows(), 0);
}

TEST(GeneralMatrices, ChangeKindAndStack) {
  auto full = Parse<Matrix<float>>("[ 0 65535 ]");
  SparseMatrix<float> sparse(full);
  GeneralMatrix a;
  GeneralMatrix b;
  a.SwapFullMatrix(&full);
  b.SwapSparseMatrix(&sparse);
  a.Compress();
  EXPECT_EQ(a.GetCompressedMatrix().NumCols(), 2);
  EXPECT_ERROR(a.GetFullMatrix(), "the matrix is compressed");
  b.Scale(2);
  GeneralMatrix stack;
  AppendGeneralMatrixRows({&b, &b}, &stack);
  EXPECT_EQ(stack.GetSparseMatrix().NumElements(), 2);
  AppendGeneralMatrixRows({&a, &b}, &stack);
  stack.GetMatrix(&full);
  EXPECT_THAT(Elements(full), ElementsAre(0, 65535, 0, 131070));
  CompressedMatrix taken;
  GeneralMatrix(a).SwapCompressedMatrix(&taken);
  a.Uncompress();
  EXPECT_TRUE(a.GetFullMatrix().Equal(Matrix<float>(taken)));
  a.Swap(&b);
  b.Clear();
  EXPECT_EQ(a.NumRows() + b.NumRows(), 1);
  CompressedMatrix().Swap(&taken);
  EXPECT_EQ(taken.NumRows(), 0);
}

INSTANTIATE_TEST_SUITE_P(, HostOnly, testing::Values(kCpu));

}  // namespace
}  // namespace doppio::test
