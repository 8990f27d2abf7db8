// The quadratic solvers, conjugate gradients and L-BFGS. tests/kaldi holds their steps to Kaldi's.

#include "support/testing.h"

namespace doppio::test {
namespace {

Vector<double> Numbers(const std::string& text) {
  return Parse<Vector<double>>("[ " + text + " ]");
}

SpMatrix<double> Symmetric(const std::string& text) {
  return Parse<SpMatrix<double>>("[ " + text + " ]");
}

auto AreNear(const std::vector<double>& expected) {
  return testing::Pointwise(testing::DoubleNear(1e-12), expected);
}

SolverOptions Quiet() {
  SolverOptions options("a test");
  options.print_debug_output = false;
  return options;
}

TEST(QuadraticSolvers, FloorAroundTheOldValueOrAroundZero) {
  const SpMatrix<double> h = Symmetric("100 0 0.0001");  // The second is floored at 0.01.
  const Vector<double> g = Numbers("200 0.01");
  SolverOptions options = Quiet();
  Vector<double> x = Numbers("0 50");
  EXPECT_NEAR(SolveQuadraticProblem(h, g, options, &x), 200 + 0.0024875, 1e-12);
  EXPECT_THAT(Elements(x), AreNear({2, 50.5}));

  options.optimize_delta = false;
  EXPECT_EQ(SolveQuadraticProblem(h, g, options, &x), 0);  // Its answer, 1, is worse than 50.5.
  EXPECT_THAT(Elements(x), AreNear({2, 50.5}));
  x.SetZero();
  SolveQuadraticProblem(h, g, options, &x);
  EXPECT_THAT(Elements(x), AreNear({2, 1}));

  options.diagonal_precondition = true;
  SolveQuadraticProblem(h, g, options, &x);
  EXPECT_THAT(Elements(x), AreNear({2, 100}));
}

TEST(QuadraticSolvers, LeaveWhatTheyCannotSolve) {
  SolverOptions options = Quiet();
  options.diagonal_precondition = true;
  Vector<double> x = Numbers("1 7");
  testing::internal::CaptureStderr();
  EXPECT_EQ(SolveQuadraticProblem(Symmetric("0 0 0"), x, options, &x), 0);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("a test: the quadratic"));
  SolveQuadraticProblem(Symmetric("4 0 0"), Numbers("8 0"), options, &x);
  EXPECT_THAT(Elements(x), AreNear({2, 7}));
  EXPECT_ERROR(SolveQuadraticProblem(Symmetric("1 0 -1"), x, options, &x), "not positive semi");
  EXPECT_ERROR(SolveQuadraticProblem(Symmetric("1 0 1"), Numbers("nan 0"), options, &x), "NaN");
  EXPECT_ERROR(SolveQuadraticProblem(Symmetric("1"), x, options, &x), "H is 1x1 but must be 2x2");
  options.K = 5;
  EXPECT_ERROR(options.Check(), "K is 5");
}

TEST(QuadraticSolvers, FindTheMaximumOfMatrixProblems) {
  const SpMatrix<double> p1(PositiveDefinite(3)), q1(PositiveDefinite(5));
  const Matrix<double> g = Random(3, 5);
  Matrix<double> m(3, 5);
  const double gain = SolveQuadraticMatrixProblem(q1, g, p1, Quiet(), &m);
  EXPECT_LT(RelativeError(Times(m, Matrix<double>(q1)), g), 1e-14);
  EXPECT_NEAR(gain, TraceMatSpMat(m, kTrans, p1, g, kNoTrans) / 2, 1e-12);

  // The second term is singular, and 10^6 times the first: far past the floor.
  SpMatrix<double> p2(3), q2(5);
  p2.AddMat2(1e3, Random(3, 2), kNoTrans, 0);
  q2.AddMat2(1e3, Random(5, 2), kNoTrans, 0);
  m.SetZero();
  const double double_gain = SolveDoubleQuadraticMatrixProblem(g, p1, p2, q1, q2, Quiet(), &m);
  Matrix<double> linear(3, 5);
  linear.AddSpMatSp(1, p1, m, kNoTrans, q1, 0);
  linear.AddSpMatSp(1, p2, m, kNoTrans, q2, 1);
  EXPECT_LT(RelativeError(linear, g), 1e-7);
  EXPECT_NEAR(double_gain, TraceMatMat(m, g, kTrans) / 2, 1e-7);

  // Here the whole problem is singular, and the second column has no say.
  const SpMatrix<double> one = Symmetric("1"), flat = Symmetric("1 0 0");
  auto row = Parse<Matrix<double>>("[ 0 7 ]");
  SolveDoubleQuadraticMatrixProblem(Parse<Matrix<double>>("[ 6 0 ]"), one, one, flat, flat, Quiet(),
                                    &row);
  EXPECT_THAT(Elements(row), AreNear({3, 7}));
}

TEST(ConjugateGradients, StartFromTheGivenPointAndStopEarly) {
  const SpMatrix<double> a = Symmetric("4 1 3");
  const Vector<double> b = Numbers("1 2");
  Vector<double> x = Numbers("2 1");
  EXPECT_EQ(LinearCgd({.max_iters = 1}, a, b, &x), 1);
  EXPECT_THAT(Elements(x), AreNear({78.0 / 331, 112.0 / 331}));
  EXPECT_EQ(LinearCgd({.max_error = 1e-9}, a, b, &x), 1);
  EXPECT_THAT(Elements(x), AreNear({1.0 / 11, 7.0 / 11}));
  x = Numbers("1 0");
  EXPECT_EQ(LinearCgd({}, a, Numbers("4 1"), &x), 0);
  EXPECT_THAT(Elements(x), AreNear({1, 0}));
}

TEST(ConjugateGradients, SolveDirectlyIfTheResidualGrows) {
  Vector<double> x(2);
  LinearCgd({.max_error = 100}, Symmetric("1 0 100"), Numbers("10 1"), &x);  // It is small enough.
  EXPECT_THAT(Elements(x), AreNear({5.05, 0.505}));
  x.SetZero();
  testing::internal::CaptureStderr();
  LinearCgd({.max_iters = 1}, Symmetric("1 0 100"), Numbers("10 1"), &x);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("the residual grew"));
  EXPECT_THAT(Elements(x), AreNear({10, 0.01}));
}

template <class Real>
void CheckLbfgsConverges(bool minimize) {
  const SpMatrix<Real> h{Matrix<Real>(PositiveDefinite(20))};
  const Vector<Real> best(Random(1, 20).Row(0));
  const Real sign = minimize ? 1 : -1;
  OptimizeLbfgs<Real> optimizer(Vector<Real>(20), LbfgsOptions(minimize));
  for (int32 steps = 0; optimizer.RecentStepLength() > 0; ++steps) {
    ASSERT_LT(steps, 2000);
    Vector<Real> offset(optimizer.GetProposedValue()), gradient(20);
    offset.AddVec(-1, best);
    gradient.AddSpVec(sign, h, offset, 0);
    optimizer.DoStep(VecVec(offset, gradient) / 2 + 3, gradient);
  }
  Real value = 0;
  EXPECT_TRUE(optimizer.GetValue(&value).ApproxEqual(best, std::sqrt(kTolerance<Real>)));
  EXPECT_NEAR(value, 3, kTolerance<Real>);
}

TEST(Lbfgs, ConvergesAndThenStandsStill) {
  for (const bool minimize : {true, false}) {
    CheckLbfgsConverges<float>(minimize);
    CheckLbfgsConverges<double>(minimize);
  }
}

TEST(Lbfgs, BacksAwayFromBoundsAndTakesADiagonal) {
  LbfgsOptions options;
  options.first_step_length = 8;
  OptimizeLbfgs<double> optimizer(Numbers("3"), options);  // Of x^2, for x > -2.
  const auto proposed = [&] { return optimizer.GetProposedValue()(0); };
  optimizer.DoStep(9, Numbers("6"));
  EXPECT_DOUBLE_EQ(proposed(), -5);
  optimizer.DoStep(INFINITY, Numbers("nan"));
  EXPECT_DOUBLE_EQ(proposed(), -1);
  EXPECT_EQ(optimizer.RecentStepLength(), INFINITY);
  optimizer.DoStep(1, Numbers("-2"), Numbers("2"));
  EXPECT_NEAR(proposed(), 0, 1e-15);
  EXPECT_DOUBLE_EQ(optimizer.RecentStepLength(), 4);
  EXPECT_DOUBLE_EQ(optimizer.GetValue()(0), -1);
  EXPECT_ERROR(optimizer.DoStep(0, Numbers("0"), Numbers("-2")), "positive for a minimum");
}

}  // namespace
}  // namespace doppio::test
