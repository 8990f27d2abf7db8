// The training steps that have several outputs.

#include <cmath>

#include "support/testing.h"

namespace doppio::test {
namespace {

using testing::ElementsAre;
using Steps = OnBoth;

constexpr int32 kRows = 21;
constexpr int32 kCells = 7;

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// Y, and the sums of the five activations and of their slopes.
struct Lstm {
  Lstm(const Matrix<double>& x, const Matrix<double>& w) {
    for (int32 r = 0; r < kRows; ++r) {
      const auto scalar = [&](int k) {
        return x.NumCols() > 5 * kCells ? x(r, 5 * kCells + k) : 1;
      };
      for (int32 j = 0; j < kCells; ++j) {
        const double c0 = x(r, 4 * kCells + j);
        const double i = Sigmoid(x(r, j) + w(0, j) * c0);
        const double f = Sigmoid(x(r, kCells + j) + w(1, j) * c0);
        const double g = std::tanh(x(r, 2 * kCells + j));
        const double c = scalar(1) * f * c0 + scalar(0) * i * g;
        const double o = Sigmoid(x(r, 3 * kCells + j) + w(2, j) * c);
        y(r, j) = c;
        y(r, kCells + j) = scalar(2) * o * std::tanh(c);
        int32 k = 0;
        for (const double a : {i, f, g, o, std::tanh(c)}) {
          values(k, j) += a;
          slopes(k, j) += k == 2 || k == 4 ? 1 - a * a : a * (1 - a);
          ++k;
        }
      }
    }
  }

  Matrix<double> y{kRows, 2 * kCells};
  Matrix<double> values{5, kCells};
  Matrix<double> slopes{5, kCells};
};

/// Of objective(), by fourth-order differences in the first `cols` columns of `at`.
template <class Objective>
Matrix<double> Gradient(Matrix<double>& at, int32 cols, Objective objective) {
  constexpr double kStep = 1e-3;
  Matrix<double> gradient(at.NumRows(), at.NumCols());
  for (int32 i = 0; i < at.NumRows() * cols; ++i) {
    double& x = at(i / cols, i % cols);
    const double middle = x;
    for (const auto& [steps, weight] : {std::pair{-2, 1}, {-1, -8}, {1, 8}, {2, -1}}) {
      x = middle + steps * kStep;
      gradient(i / cols, i % cols) += weight * objective() / (12 * kStep);
    }
    x = middle;
  }
  return gradient;
}

TEST_EACH_PRECISION(Steps, LstmFollowsItsFormulaAndItsGradient) {
  for (const int32 extra : {0, 3}) {
    Matrix<double> x = Random(kRows, 5 * kCells + extra);
    Matrix<double> w = Random(3, kCells);
    const Matrix<double> e = Random(kRows, 2 * kCells);
    const Lstm expected(x, w);
    CuMatrix<Real> y(kRows, 2 * kCells);
    cu::ComputeLstmNonlinearity(CuMatrix<Real>(x), CuMatrix<Real>(w), &y);
    EXPECT_CLOSE(y, expected.y);
    Matrix<Real> host_y(kRows, 2 * kCells);
    cu::CpuComputeLstmNonlinearity(Matrix<Real>(x), Matrix<Real>(w), &host_y);
    EXPECT_CLOSE(host_y, expected.y);

    CuMatrix<Real> dx(kRows, x.NumCols());
    CuMatrix<Real> dw(3, kCells);
    CuMatrix<Real> repairs(5, kCells);
    CuMatrix<double> values(5, kCells);
    CuMatrix<double> slopes(5, kCells);
    for (int pass = 0; pass < 2; ++pass) {
      cu::BackpropLstmNonlinearity(CuMatrix<Real>(x), CuMatrix<Real>(w), CuMatrix<Real>(e), slopes,
                                   CuVector<Real>(10), 0, &dx, &dw, &values, &slopes, &repairs);
    }
    values.Scale(0.5);
    slopes.Scale(0.5);
    EXPECT_CLOSE(values, expected.values);
    EXPECT_CLOSE(slopes, expected.slopes);
    EXPECT_EQ(repairs.Sum(), 0);
    const auto objective = [&] { return TraceMatMat(Lstm(x, w).y, e, kTrans); };
    const double tolerance = std::max(kTolerance<Real>, 1e-8);  // That of the differences.
    EXPECT_LT(RelativeError(ToHost(dx), Gradient(x, 5 * kCells, objective)), tolerance);
    EXPECT_LT(RelativeError(ToHost(dw), Gradient(w, kCells, objective)), tolerance);
  }
}

TEST_EACH_PRECISION(Steps, LstmRepairsFlatActivations) {
  const auto x = Parse<Matrix<Real>>("[ 1 2 3 -1 0.5 ]");
  const auto config = Parse<Vector<Real>>("[ 1 1 1 1 0.25  0.1 0.2 0.3 0.4 0.5 ]");
  const auto old_slopes = Parse<Matrix<double>>("[ 1; 1; 1; 1; 1 ]");
  Matrix<double> expected(1, 5);
  expected(0, 0) = -(2 * Sigmoid(1) - 1) * 0.1;
  expected(0, 1) = -(2 * Sigmoid(2) - 1) * 0.2;
  expected(0, 2) = -std::tanh(3) * 0.3;
  expected(0, 3) = -(2 * Sigmoid(-1) - 1) * 0.4;
  CuMatrix<double> slopes(old_slopes);
  CuMatrix<double> values(5, 1);
  CuMatrix<Real> dx(1, 5);
  CuMatrix<Real> dw(3, 1);
  CuMatrix<Real> repairs(5, 1);
  cu::BackpropLstmNonlinearity(CuMatrix<Real>(x), CuMatrix<Real>(3, 1), CuMatrix<Real>(1, 2),
                               slopes, CuVector<Real>(config), 1, &dx, &dw, &values, &slopes,
                               &repairs);
  EXPECT_CLOSE(dx, expected);
  EXPECT_THAT(Elements(repairs), ElementsAre(1, 1, 1, 1, 0));
  Matrix<Real> host_dx(1, 5);
  cu::CpuBackpropLstmNonlinearity(x, Matrix<Real>(3, 1), Matrix<Real>(1, 2), old_slopes, config, 1,
                                  &host_dx, nullptr, nullptr, nullptr, nullptr);
  EXPECT_CLOSE(host_dx, expected);
}

TEST_EACH_PRECISION(Steps, ObjectivesAndTheirDerivatives) {
  auto p = Parse<CuMatrix<Real>>("[ 0.5 0.25; 0 1 ]");
  CuMatrix<Real> deriv(2, 2);
  Real objective = 1;
  Real weight = 1;
  deriv.CompObjfAndDeriv({}, p, &objective, &weight);
  EXPECT_EQ(objective + weight, 0);
  deriv.CompObjfAndDeriv({{0, 1, 2}, {0, 0, 1}, {0, 1, 1}}, p, &objective, &weight);
  EXPECT_THAT(Elements(deriv), ElementsAre(2, 12, 0, 0));
  EXPECT_NEAR(objective, 7 * std::log(0.5), kTolerance<Real>);
  EXPECT_EQ(weight, 4);
  EXPECT_ERROR(deriv.AddElements(1, {{2, 0, 1}}), "element number 0 is (2, 0), outside 2x2");
  const std::vector<double> before = Elements(deriv);
  EXPECT_ERROR(deriv.AddElements(1, {{1, 0, 0.3}, {1, 0, 1e9}, {0, -1, 1}}), "number 2 is (0, -1)");
  EXPECT_EQ(Elements(deriv), before);

  CuVector<Real> logs;
  p.DiffXent(CuArray<int32>(std::vector<int32>{1, 0}), &logs);
  EXPECT_THAT(Elements(p), ElementsAre(0.5, -0.75, -1, 1));
  EXPECT_NEAR(logs(0), std::log(0.25), kTolerance<Real>);
  EXPECT_NEAR(logs(1), std::log(1e-20), kTolerance<Real>);

  const std::vector<Int32Pair> pairs = {{1, 1}, {0, 1}};
  const std::vector<Real> on_host = {1, 2};
  p.AddElements(2, CuArray<Int32Pair>(pairs), on_host.data());
  std::vector<Real> found;
  p.Lookup(pairs, &found);
  EXPECT_THAT(found, ElementsAre(3, 3.25));
}

TEST_EACH_PRECISION(Steps, L1StopsAtZero) {
  auto w = Parse<CuMatrix<Real>>("[ 1 -1 0 0.25 1 ]");
  auto g = Parse<CuMatrix<Real>>("[ 1 1 1 -0.25 4 ]");
  cu::RegularizeL1(&w, &g, 0.5, 0.25);
  EXPECT_THAT(Elements(w), ElementsAre(0.5, -0.5, 0, 0, 0));
  EXPECT_THAT(Elements(g), ElementsAre(1, 1, 1, 0, 0));
}

TEST_EACH_PRECISION(Steps, ShortFormsCallTheLongOnes) {
  const CuMatrix<Real> x(Random(3, 4));
  const auto same = [&](auto in_place, auto from_x) {
    CuMatrix<Real> a(x);
    CuMatrix<Real> b(3, 4);
    in_place(a);
    from_x(b);
    return Elements(a) == Elements(b);
  };
  EXPECT_TRUE(
      same([](auto& a) { a.ApplyPowAbs(3, true); }, [&](auto& b) { b.PowAbs(x, 3, true); }));
  EXPECT_TRUE(
      same([](auto& a) { a.ApplyExpLimited(0, 1); }, [&](auto& b) { b.ExpLimited(x, 0, 1); }));
  EXPECT_TRUE(same([](auto& a) { a.ApplyExpSpecial(); }, [&](auto& b) { b.ExpSpecial(x); }));
  EXPECT_TRUE(same([](auto& a) { a.AddMatMatDivMat(a, a, a); },
                   [&](auto& b) { b.SetMatMatDivMat(x, x, x); }));
  const std::vector<int32> ix = {2, -1, 0, 1};
  EXPECT_TRUE(same([&](auto& a) { a.CopyCols(x, ix); },
                   [&](auto& b) { b.CopyCols(x, CuArray<int32>(ix)); }));
  const std::vector<int32> rows = {2, -1, 0};
  EXPECT_TRUE(same([&](auto& a) { a.CopyRows(x, rows); },
                   [&](auto& b) { b.CopyRows(x, CuArray<int32>(rows)); }));
  auto v = Parse<CuVector<Real>>("[ 0 -0.25 3 ]");
  cu::EnsureNonzero(v, 0.5, &v);
  EXPECT_THAT(Elements(v), ElementsAre(0.5, -0.5, 3));
  EXPECT_TRUE(SameDimAndStride(x, x) && ApproxEqual(x, x) && ApproxEqual(v, v));
  EXPECT_ERROR(AssertEqual(x, CuMatrix<Real>(3, 4)), "the matrices differ");
  EXPECT_ERROR(AssertEqual(v, CuVector<Real>(3)), "the vectors differ");
}

DOPPIO_RUN_ON_BOTH(Steps);

}  // namespace
}  // namespace doppio::test
