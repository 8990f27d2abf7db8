// Packed matrices, and factorisations.

#include "from-table.h"

namespace doppio::test {
namespace {

template <class Real>
CuMatrix<Real> Times(const CuMatrix<Real>& a, const CuMatrix<Real>& b, MatrixTransposeType tb) {
  CuMatrix<Real> product(a.NumRows(), a.NumRows());
  product.AddMatMat(1, a, kNoTrans, b, tb, 0);
  return product;
}

/// A well-conditioned one.
template <class Real>
CuMatrix<Real> PositiveDefinite(int32 n) {
  const CuMatrix<Real> factor = RandomMatrix<Real>(n, n);
  CuMatrix<Real> a = Times(factor, factor, kTrans);
  a.Scale(Real{1} / n);
  a.AddToDiag(1);
  return a;
}

template <class Real>
void CheckInverse(const CuMatrix<Real>& a, const CuMatrix<Real>& inverse) {
  CuMatrix<Real> unit(a.NumRows(), a.NumRows());
  unit.AddToDiag(1);
  CheckClose(Times(a, inverse, kNoTrans), unit);
}

/// `share` of n^3 operations.
Work Cubic(Shape shape, double share) { return {shape, 0, share * std::pow(shape.rows, 3)}; }

/// The call works in place, so the time includes a copy of its input.
template <class Real>
Timing Cholesky(Shape shape) {
  const CuMatrix<Real> a = PositiveDefinite<Real>(shape.rows);
  CuMatrix<Real> factor(a);
  const auto call = [&] {
    factor.CopyFromMat(a);
    factor.Cholesky();
  };
  call();
  CheckClose(Times(factor, factor, kTrans), a);
  return Measure(Cubic(shape, 1.0 / 3), call);
}

template <class Real>
Timing SymInvertPosDef(Shape shape) {
  const CuMatrix<Real> a = PositiveDefinite<Real>(shape.rows);
  CuMatrix<Real> inverse(a);
  inverse.SymInvertPosDef();
  CheckInverse(a, inverse);
  return Measure(Cubic(shape, 1), [&] { inverse.SymInvertPosDef(); });
}

template <class Real>
Timing SpInvert(Shape shape) {
  const CuMatrix<Real> a = PositiveDefinite<Real>(shape.rows);
  CuSpMatrix<Real> inverse(a, kTakeLower);
  inverse.Invert();
  CheckInverse(a, CuMatrix<Real>(inverse));
  return Measure(Cubic(shape, 1), [&] { inverse.Invert(); });
}

template <class Real>
Timing TpCholesky(Shape shape) {
  const CuSpMatrix<Real> a(PositiveDefinite<Real>(shape.rows), kTakeLower);
  CuTpMatrix<Real> factor(shape.rows);
  factor.Cholesky(a);
  CheckClose(Times(CuMatrix<Real>(factor), CuMatrix<Real>(factor), kTrans), CuMatrix<Real>(a));
  return Measure(Cubic(shape, 1.0 / 3), [&] { factor.Cholesky(a); });
}

template <class Real>
Timing TpInvert(Shape shape) {
  CuMatrix<Real> a = PositiveDefinite<Real>(shape.rows);
  a.Cholesky();
  CuTpMatrix<Real> inverse(a);
  inverse.Invert();
  CheckInverse(a, CuMatrix<Real>(inverse));
  return Measure(Cubic(shape, 1.0 / 3), [&] { inverse.Invert(); });
}

}  // namespace
}  // namespace doppio::test

int main(int argc, char** argv) {
  using namespace doppio::test;  // NOLINT(google-build-using-namespace)
  constexpr bool kSquare = true;
  return RunSpeedTest(argc, argv,
                      {{OWN_CASE("Cholesky", Cholesky, kSquare),
                        OWN_CASE("SymInvertPosDef", SymInvertPosDef, kSquare),
                        OWN_CASE("CuSpMatrix::Invert", SpInvert, kSquare),
                        OWN_CASE("CuTpMatrix::Cholesky", TpCholesky, kSquare),
                        OWN_CASE("CuTpMatrix::Invert", TpInvert, kSquare)},
                       FromTable(PackedCases())});
}
