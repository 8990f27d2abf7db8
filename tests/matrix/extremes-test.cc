// Norms and comparisons of numbers whose squares overflow or vanish.

#include "doppio/base/scalar-math.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using Extremes = OnBoth;

TEST_EACH_PRECISION(Extremes, AreComparedAndMeasuredLikeAnyNumbers) {
  using Limits = std::numeric_limits<Real>;
  for (const Real x : {Real{1e20}, Real{1e-30}, Limits::max() / 4, 64 * Limits::min()}) {
    SCOPED_TRACE(x);
    CuMatrix<Real> a(2, 2), near(2, 2), opposite(2, 2);
    a.Set(x);
    near.Set(x * Real{1.001});
    opposite.Set(-x);
    EXPECT_TRUE(a.ApproxEqual(near));
    EXPECT_FALSE(a.ApproxEqual(near, 1e-4));
    EXPECT_FALSE(a.ApproxEqual(opposite));
    EXPECT_TRUE(a.Row(0).ApproxEqual(near.Row(0)));
    EXPECT_FALSE(a.Row(0).ApproxEqual(opposite.Row(0)));
    const CuSpMatrix<Real> packed(a);
    EXPECT_TRUE(packed.ApproxEqual(CuSpMatrix<Real>(near), 0.01));
    EXPECT_FALSE(packed.ApproxEqual(CuSpMatrix<Real>(opposite), 0.01));
    EXPECT_NEAR(a.FrobeniusNorm() / x, 2, 1e-5);
    EXPECT_NEAR(packed.FrobeniusNorm() / x, 2, 1e-5);
    EXPECT_NEAR(a.Row(0).Norm(2) / x, std::sqrt(2), 1e-5);
  }
}

TEST_P(Extremes, NothingFiniteIsNearAnInfinityOrANan) {
  const auto ones = Parse<CuVector<float>>("[ 1 1 ]");
  for (const char* text : {"[ 1 inf ]", "[ 1 nan ]"}) {
    const auto bad = Parse<CuVector<float>>(text);
    EXPECT_FALSE(bad.ApproxEqual(ones));
    EXPECT_FALSE(ones.ApproxEqual(bad));
  }
  EXPECT_TRUE(CuVector<float>(2).ApproxEqual(CuVector<float>(2)));
  EXPECT_FALSE(doppio::ApproxEqual(3e38F, 1e38F));
}

DOPPIO_RUN_ON_BOTH(Extremes);

}  // namespace
}  // namespace doppio::test
