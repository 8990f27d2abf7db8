// The table bounds the error of e^x loosely, and only for moderate x.

#include "doppio/runtime/isa.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using Exponential = OnBoth;

/// The largest error over the whole range, in units in the last place.
template <class Real>
double WorstError() {
  using Limits = std::numeric_limits<Real>;
  const double reach = -1.02 * std::log(static_cast<double>(Limits::denorm_min()));
  Vector<double> spread(200'000);
  spread.SetRandUniform();
  spread.Add(-0.5);
  spread.Scale(2 * reach);
  const Vector<Real> x(spread);
  CuVector<Real> on_device(x);
  on_device.ApplyExp();
  const Vector<Real> y(on_device);
  double worst = 0;
  for (int32 i = 0; i < x.Dim(); ++i) {
    const long double exact = std::exp(static_cast<long double>(x(i)));
    const auto rounded = static_cast<Real>(exact);
    if (y(i) == rounded) continue;
    const Real unit = std::nextafter(rounded, Limits::infinity()) - rounded;
    const auto error = static_cast<double>(std::abs(y(i) - exact) / unit);
    worst = std::isnan(error) ? INFINITY : std::max(worst, error);
  }
  return worst;
}

TEST_EACH_PRECISION(Exponential, IsAccurateFromUnderflowToOverflow) {
  // On a GPU, float is CUDA's own, which promises 2.
  const double allowed = CuDevice::Instantiate().Enabled() && sizeof(Real) == 4 ? 2.5 : 1.5;
  for (const auto isa : {detail::Isa::kBaseline, detail::Isa::kAvx2, detail::Isa::kAvx512}) {
    if (isa > detail::BestIsa()) continue;
    detail::SetIsa(isa);
    EXPECT_LE(WorstError<Real>(), allowed) << IsaName(isa);
    auto v = Parse<CuVector<Real>>("[ 0 -inf inf -1e30 1e30 nan ]");
    v.ApplyExp();
    EXPECT_THAT(Elements(v), testing::ElementsAre(1, 0, INFINITY, 0, INFINITY, testing::IsNan()));
  }
}

DOPPIO_RUN_ON_BOTH(Exponential);

}  // namespace
}  // namespace doppio::test
