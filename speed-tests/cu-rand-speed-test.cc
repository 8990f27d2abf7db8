#include <cmath>

#include "base/check.h"
#include "doppio/base/random.h"
#include "speed-test.h"

namespace doppio::test {
namespace {

/// fill(rand, P, &S) must turn zeros into numbers of that mean and variance. P is all 1/4.
template <class Fill>
SpeedCase RandomCase(const std::string& name, int passes, double mean, double variance, Fill fill) {
  return OwnCase(name, [=]<class Real>(Real /*zero*/, Shape shape) {
    CuRand<Real> rand;
    CuMatrix<Real> s(shape.rows, shape.cols, kSetZero, kStrideEqualNumCols);
    CuMatrix<Real> p(shape.rows, shape.cols, kUndefined);
    p.Set(0.25);
    fill(rand, p, &s);
    s.Add(-mean);
    const auto count = static_cast<double>(shape.Size());
    const double allowed = 8 / std::sqrt(count);
    if (!(std::abs(s.Sum() / count) < allowed * std::sqrt(variance) &&
          std::abs(TraceMatMat(s, s, kTrans) / count / variance - 1) < 2 * allowed)) {
      detail::Fail("the mean or the variance is wrong");
    }
    return Measure({shape, passes * shape.Size() * int64{sizeof(Real)}},
                   [&] { fill(rand, p, &s); });
  });
}

template <class Real>
CuSubVector<Real> AsVector(CuMatrix<Real>* a) {
  return {a->Data(), a->NumRows() * a->NumCols()};
}

std::vector<SpeedCase> Cases() {
  return {
      RandomCase("RandUniform", 1, 0.5, 1.0 / 12,
                 [](auto& rand, auto& /*p*/, auto* s) { rand.RandUniform(s); }),
      RandomCase("RandGaussian", 1, 0, 1,
                 [](auto& rand, auto& /*p*/, auto* s) { rand.RandGaussian(s); }),
      RandomCase("CuVector::RandUniform", 1, 0.5, 1.0 / 12,
                 [](auto& /*rand*/, auto& /*p*/, auto* s) { AsVector(s).SetRandUniform(); }),
      RandomCase("CuVector::RandGaussian", 1, 0, 1,
                 [](auto& /*rand*/, auto& /*p*/, auto* s) { AsVector(s).SetRandn(); }),
      RandomCase("BinarizeProbs", 2, 0.25, 0.25 * 0.75,
                 [](auto& rand, auto& p, auto* s) { rand.BinarizeProbs(p, s); }),
      RandomCase("AddGaussNoise", 2, 0, 4,
                 [](auto& rand, auto& /*p*/, auto* s) { rand.AddGaussNoise(s, 2); }),
  };
}

}  // namespace
}  // namespace doppio::test

int main(int argc, char** argv) {
  doppio::SeedRandom(1);
  return doppio::test::RunSpeedTest(argc, argv, {doppio::test::Cases()});
}
