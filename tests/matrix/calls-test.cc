// What the table cannot express: errors, extra results, mixed precisions and random fills.

#include "doppio/base/random.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using Calls = OnBoth;

TEST_P(Calls, ErrorsNameTheCallAndTheSizes) {
  CuMatrix<float> s(2, 3);
  const CuMatrix<float> a(4, 5);
  CuVector<float> v(7);
  EXPECT_ERROR(s.AddMatMat(1, a, kNoTrans, a, kNoTrans, 0),
               "AddMatMat: op(A) is 4x5 but op(B) is 4x5");
  EXPECT_ERROR(s.AddMatMat(1, a, kNoTrans, a, kTrans, 0), "the result is 2x3 but must be 4x4");
  EXPECT_ERROR(s.Sigmoid(a), "Sigmoid: x is 4x5 but must be 2x3");
  EXPECT_ERROR(s.CopyFromMat(a, kTrans), "CopyFromMat: op(a) is 5x4 but must be 2x3");
  EXPECT_ERROR(s.MulRowsVec(v), "MulRowsVec: v has 7 elements but must have 2");
  EXPECT_ERROR(s.CopyRowsFromVec(v), "neither one row nor all of 2x3");
  EXPECT_ERROR(s.GroupPnorm(a.RowRange(0, 2), 2), "2x5 cannot be cut into groups");
  EXPECT_ERROR(s.GroupPnorm(s, -1), "p is -1");
  EXPECT_ERROR(s.CopyRows(s, CuArray<int32>(5)), "ix has 5 elements but must have 2");
  EXPECT_ERROR(s.Trace(), "2x3, not square");
  EXPECT_ERROR(v.AddDiagMat2(1, a, kTrans, 0), "the result has 7 elements but must have 5");
  EXPECT_ERROR(v.AddDiagMatMat(1, a, kNoTrans, a, kNoTrans), "op(b) is 4x5 but must be 5x4");
  EXPECT_ERROR(TraceMatMat(a, a), "TraceMatMat: op(b) is 4x5 but must be 5x4");
  EXPECT_ERROR(cu::NormalizePerRow(s, 1.0F, true, &s), "y is 2x3 but must be 2x4");
  EXPECT_ERROR(CuMatrix<float>().Max(), "Max: the matrix is empty");
}

TEST_P(Calls, ProductsRefuseOverlap) {
  CuMatrix<float> s(2, 2);
  const CuMatrix<float> a(2, 2);
  EXPECT_ERROR(s.AddMatMat(1, s, kNoTrans, a, kNoTrans, 0), "one of the factors");
  EXPECT_ERROR(s.AddMatMat(1, CuSubMatrix<float>(a.Data(), 2, 2, 1), kNoTrans, a, kNoTrans, 0),
               "rows of A overlap");
}

TEST_P(Calls, AMatrixMayTakeItsOwnTranspose) {
  CuMatrix<double> s(70, 70);
  s.SetRandn();
  const Matrix<double> before(s);
  s.AddMat(2, s, kTrans);
  EXPECT_EQ(s(3, 69), before(3, 69) + 2 * before(69, 3));
  EXPECT_EQ(s(69, 3), before(69, 3) + 2 * before(3, 69));
  s = before;
  s.CopyFromMat(s, kTrans);
  EXPECT_EQ(Elements(s), Elements(Matrix<double>(before, kTrans)));
}

TEST_P(Calls, InPlaceFormsApplyToTheMatrixItself) {
  auto s = Parse<CuMatrix<double>>("[ -3 0 2 9 ]");
  s.ApplyFloor(-1);
  s.ApplyCeiling(4);
  s.ApplyPow(2);
  EXPECT_THAT(Elements(s), ElementsAre(1, 0, 4, 16));
  s.ApplyHeaviside();
  s.ApplyExp();
  s.ApplyLog();
  s.ApplyLogSoftMaxPerRow();
  s.ApplySoftMaxPerRow();
  EXPECT_NEAR(s(0, 1), 1 / (3 * M_E + 1), 1e-15);
}

TEST_P(Calls, VectorBoundsCountWhatLiesBeyond) {
  auto v = Parse<CuVector<float>>("[ -2 -1 0 1 2 3 ]");
  MatrixIndexT count = -1;
  v.ApplyFloor(-1, &count);
  EXPECT_EQ(count, 1);
  v.ApplyCeiling(0.5, &count);
  EXPECT_EQ(count, 3);
  EXPECT_THAT(Elements(v), ElementsAre(-1, -1, 0, 0.5, 0.5, 0.5));
}

TEST_P(Calls, VectorLogRefusesNegatives) {
  auto v = Parse<CuVector<double>>("[ 1 -2 ]");
  EXPECT_ERROR(v.ApplyLog(), "negative number -2");
  v.ApplyExp();
  v.ApplyPow(3);
  v.ApplyLog();
  EXPECT_THAT(Elements(v), ElementsAre(DoubleNear(3, 1e-14), DoubleNear(-6, 1e-14)));
}

TEST_P(Calls, VectorsMixPrecisions) {
  auto u = Parse<CuVector<float>>("[ 1 2 3 4 5 ]");
  auto v = Parse<CuVector<double>>("[ 2 0 -1 1 1 ]");
  EXPECT_EQ(VecVec(u, v), 8);
  EXPECT_EQ(VecVec(v, u), 8);
  u.AddVec(2, v);
  v.AddVec(1, u, -1);
  EXPECT_THAT(Elements(v), ElementsAre(3, 2, 2, 5, 6));
}

TEST_P(Calls, ApproxEqualIsRelativeToTheFirst) {
  const auto a = Parse<CuMatrix<float>>("[ 3 4 ]");
  EXPECT_TRUE(a.ApproxEqual(Parse<CuMatrix<float>>("[ 3 4.04 ]")));
  EXPECT_FALSE(a.ApproxEqual(Parse<CuMatrix<float>>("[ 3 4.06 ]")));
  EXPECT_FALSE(a.Row(0).ApproxEqual(Parse<CuVector<float>>("[ 3 nan ]")));
  EXPECT_TRUE(a.Row(0).ApproxEqual(a.Row(0), 0));
}

TEST_P(Calls, RandomFillsHaveTheirMoments) {
  CuMatrix<float> a(401, 499);
  const double n = 401 * 499;
  a.SetRandn();
  EXPECT_NEAR(a.Sum() / n, 0, 0.01);
  EXPECT_NEAR(TraceMatMat(a, a, kTrans) / n, 1, 0.01);
  EXPECT_NEAR(TraceMatMat(a.RowRange(0, 400), a.RowRange(1, 400), kTrans) / n, 0, 0.01);
  a.ApplyPow(4);
  EXPECT_NEAR(a.Sum() / n, 3, 0.1);
  CuVector<double> v(n);
  v.SetRandUniform();
  EXPECT_NEAR(v.Sum() / n, 0.5, 0.003);
  EXPECT_NEAR(VecVec(v, v) / n, 1.0 / 3, 0.003);
  EXPECT_GT(v.Min(), 0);
  EXPECT_LT(v.Max(), 1);
}

TEST_P(Calls, RandomFillsDependOnTheSeedAlone) {
  Matrix<float> host(9, 21);
  const CuMatrix<float> wider(9, 23);
  SeedRandom(5);
  host.SetRandUniform();
  const std::vector<double> first = Elements(host);
  host.SetRandn();
  SeedRandom(5);
  wider.ColRange(1, 21).SetRandUniform();
  EXPECT_EQ(Elements(wider.ColRange(1, 21)), first);
  wider.ColRange(1, 21).SetRandn();
  EXPECT_LT(RelativeError(ToHost(wider.ColRange(1, 21)), ToHost(host)), 1e-6);
  host.SetRandUniform();
  EXPECT_NE(Elements(host), first);
}

TEST_P(Calls, OlderFormsTakeTheirInputAsAnArgument) {
  const auto x = Parse<CuMatrix<double>>("[ 5 5 ]");
  CuMatrix<double> y(1, 2);
  y.ApplySoftMaxPerRow(x);
  EXPECT_THAT(Elements(y), ElementsAre(0.5, 0.5));
  y.ApplyLogSoftMaxPerRow(x);
  double found = 0;
  y.Lookup(std::vector<Int32Pair>{{0, 1}}, &found);
  EXPECT_NEAR(found, -std::log(2), 1e-15);
}

DOPPIO_RUN_ON_BOTH(Calls);

TEST(HostCalls, SoftMaxReturnsTheLogOfTheSum) {
  auto v = Parse<Vector<double>>("[ 1000 1000 -inf ]");
  EXPECT_DOUBLE_EQ(v.ApplySoftMax(), 1000 + std::log(2));
  EXPECT_THAT(Elements(v), ElementsAre(0.5, 0.5, 0));
}

TEST(HostCalls, SumAccumulatesInDouble) {
  EXPECT_EQ(Parse<Matrix<float>>("[ 1e8 1 -1e8 ; 1 1e8 -1e8 ]").Sum(), 2);
}

TEST(HostCalls, IndexesMayBeABarePointer) {
  const int32 indexes[] = {1, -1};
  Matrix<float> s(2, 1);
  s.CopyRows(Parse<Matrix<float>>("[ 5 ; 6 ]"), &indexes[0]);
  EXPECT_THAT(Elements(s), ElementsAre(6, 0));
}

}  // namespace
}  // namespace doppio::test
