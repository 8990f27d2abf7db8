#include "support/testing.h"

namespace doppio::test {
namespace {

using Scalars = OnBoth;

TEST_EACH_PRECISION(Scalars, HoldWhatTheWaitingCallsReturn) {
  for (const int32 n : {1, 7, 300}) {
    CuMatrix<Real> a(n, n);
    CuMatrix<Real> b(n, n);
    const CuSubVector<Real> u = a.Row(0);
    const CuSubVector<Real> v = b.Row(n - 1);
    CuSpMatrix<Real> packed(n);
    CuSparseMatrix<Real> sparse(SparseMatrix<Real>(n, n));
    sparse.SetRandn(0.5);
    std::vector<CuScalar<Real>> s(21);
    CuGraph graph([&] {
      auto* next = s.data();
      next++->SetSum(a);
      next++->SetSum(u);
      next++->SetMax(a);
      next++->SetMax(u);
      next++->SetMin(a);
      next++->SetMin(u);
      next++->SetFrobeniusNorm(a);
      next++->SetTrace(a);
      next++->SetTrace(packed);
      next++->SetTraceMatMat(a, b);
      next++->SetTraceMatMat(a, b, kTrans);
      next++->SetTraceMatSmat(a, sparse);
      next++->SetTraceMatSmat(a, sparse, kTrans);
      next++->SetTraceSpSp(packed, packed);
      next++->SetVecVec(u, v);
      next++->SetVecMatVec(u, a, v);
      for (const Real p : {0.0, 1.0, 2.0, HUGE_VAL, 3.5}) next++->SetNorm(u, p);
    });
    for (int round = 0; round < 2; ++round) {
      a.SetRandn();
      b.SetRandn();
      packed.SetRandn();
      graph.Replay();
      // clang-format off
      const std::vector<Real> expected = {
          a.Sum(), u.Sum(), a.Max(), u.Max(), a.Min(), u.Min(), a.FrobeniusNorm(), a.Trace(),
          packed.Trace(), TraceMatMat(a, b), TraceMatMat(a, b, kTrans), TraceMatSmat(a, sparse),
          TraceMatSmat(a, sparse, kTrans), TraceSpSp(packed, packed), VecVec(u, v),
          VecMatVec(u, a, v), u.Norm(0), u.Norm(1), u.Norm(2), u.Norm(INFINITY)};
      // clang-format on
      for (size_t i = 0; i < expected.size(); ++i) EXPECT_EQ(s[i].Value(), expected[i]) << i;
      // Its root is taken by another processor's pow.
      EXPECT_NEAR(s.back().Value() / u.Norm(3.5), 1, kTolerance<Real>);
    }
  }
}

TEST_P(Scalars, FollowTheRulesForEmptyAndMismatchedOperands) {
  CuScalar<float> s(5);
  s.SetSum(CuMatrix<float>());
  EXPECT_EQ(s.Value(), 0);
  s.SetMax(CuVector<float>());
  EXPECT_EQ(s.Value(), -INFINITY);
  EXPECT_ERROR(s.SetMax(CuMatrix<float>()), "SetMax: the matrix is empty");
  EXPECT_ERROR(s.SetTrace(CuMatrix<float>(2, 3)), "SetTrace: the matrix is 2x3");
  EXPECT_ERROR(s.SetVecVec(CuVector<float>(2), CuVector<float>(3)), "SetVecVec: v has 3");
  EXPECT_ERROR(s.SetNorm(s, -1), "SetNorm: p is -1");
}

TEST_EACH_PRECISION(Scalars, ScaleAndAdd) {
  CuScalar<Real> two(kUndefined);
  two.Set(0.5);
  two.InvertElements();
  const CuScalar<Real> copy(two);
  CuScalar<Real> assigned;
  EXPECT_EQ(assigned.Value(), 0);
  assigned = copy;
  two.SetZero();

  auto a = Parse<CuMatrix<Real>>("[ 1 2\n 3 4 ]");
  a.Scale(assigned);
  EXPECT_THAT(Elements(a), testing::ElementsAre(2, 4, 6, 8));
  a.AddMat(assigned, a, kTrans);
  EXPECT_THAT(Elements(a), testing::ElementsAre(6, 16, 14, 24));
  a.AddMat(assigned, Parse<CuMatrix<Real>>("[ 0 1\n 2 3 ]"));
  EXPECT_THAT(Elements(a), testing::ElementsAre(6, 18, 18, 30));
  EXPECT_ERROR(a.AddMat(assigned, CuMatrix<Real>(2, 3)), "AddMat: op(a) is 2x3");

  auto v = Parse<CuVector<Real>>("[ 1 2 3 ]");
  v.Scale(assigned);
  v.AddVec(assigned, v);
  EXPECT_THAT(Elements(v), testing::ElementsAre(6, 12, 18));
  v.Scale(v(0));  // An element is still read by the host.
  EXPECT_THAT(Elements(v), testing::ElementsAre(36, 72, 108));
}

DOPPIO_RUN_ON_BOTH(Scalars);

}  // namespace
}  // namespace doppio::test
