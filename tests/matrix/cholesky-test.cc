#include "support/testing.h"

namespace doppio::test {
namespace {

using Factoring = OnBoth;

TEST_EACH_PRECISION(Factoring, FullMatrices) {
  for (const int32 n : {1, 2, 31, 200}) {
    const Matrix<double> a = PositiveDefinite(n);
    Matrix<double> unit(n, n);
    unit.SetUnit();
    CuMatrix<Real> factor(a);
    if (n > 1) factor(0, n - 1) = NAN;  // The upper triangle is not read.
    CuMatrix<Real> inverse(factor);
    CuMatrix<Real> factor_inverse(n, n);
    factor.Cholesky(&factor_inverse);
    inverse.SymInvertPosDef();
    EXPECT_CLOSE(Times(ToHost(factor), ToHost(factor), kNoTrans, kTrans), a);
    EXPECT_EQ(Elements(factor), Elements(CuMatrix<Real>(CuTpMatrix<Real>(factor))));
    EXPECT_CLOSE(Times(ToHost(factor), ToHost(factor_inverse)), unit);
    EXPECT_CLOSE(Times(a, ToHost(inverse)), unit);
    EXPECT_TRUE(CuMatrix<Real>(Times(a, ToHost(inverse))).IsUnit());
    EXPECT_FALSE(CuMatrix<Real>(n, n).IsUnit());
  }
  CuMatrix<Real>().SymInvertPosDef();
}

TEST_EACH_PRECISION(Factoring, PackedMatrices) {
  const Matrix<double> a = PositiveDefinite(70);
  Matrix<double> unit(70, 70);
  unit.SetUnit();
  CuSpMatrix<Real> sp{CuMatrix<Real>(a)};
  CuTpMatrix<Real> tp(70);
  tp.Cholesky(sp);
  const Matrix<double> factor{CuMatrix<Real>(tp)};
  EXPECT_CLOSE(Times(factor, factor, kNoTrans, kTrans), a);
  tp.Invert();
  EXPECT_CLOSE(Times(factor, ToHost(CuMatrix<Real>(tp))), unit);
  sp.Invert();
  EXPECT_CLOSE(Times(a, ToHost(CuMatrix<Real>(sp))), unit);
  EXPECT_FALSE(sp.IsUnit());
  sp.SetUnit();
  EXPECT_TRUE(sp.IsUnit());
  EXPECT_ERROR(CuTpMatrix<Real>(2).Invert(), "singular");
}

TEST_EACH_PRECISION(Factoring, FailuresNameThePivotAndTheCause) {
  const CuMatrix<Real> good(PositiveDefinite(150));
  for (const int32 pivot : {0, 7, 149}) {
    const auto error = [&](int32 col, Real value) {
      CuMatrix<Real> a(good);
      a(pivot, col) = value;
      const std::string before = Bytes(a, true);
      std::string message = ErrorOf([&] { a.Cholesky(); });
      EXPECT_EQ(Bytes(a, true), before);
      return message;
    };
    const std::string location = ": pivot " + std::to_string(pivot) + " (from 0) of 150 fails";
    EXPECT_EQ(error(pivot, -1), "Cholesky: the matrix is not positive definite" + location);
    EXPECT_EQ(error(pivot / 2, NAN), "Cholesky: the matrix holds a NaN" + location);
    EXPECT_EQ(error(pivot, INFINITY), "Cholesky: the matrix holds an infinity" + location);
  }
  EXPECT_ERROR(CuMatrix<Real>(3, 3).SymInvertPosDef(), "not positive definite: pivot 0");
  EXPECT_ERROR(CuMatrix<Real>(2, 3).Cholesky(), "not square");
}

DOPPIO_RUN_ON_BOTH(Factoring);

}  // namespace
}  // namespace doppio::test
