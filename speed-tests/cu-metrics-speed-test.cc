#include "base/check.h"
#include "doppio/base/random.h"
#include "doppio/metrics/nsim.h"
#include "metrics/plain.h"
#include "speed-test.h"

namespace doppio::test {
namespace {

template <class Real>
void CheckElement(double found, double expected) {
  if (!(std::abs(found - expected) < (sizeof(Real) == 4 ? 1e-5 : 1e-9)))
    detail::Fail("the result is wrong");
}

/// The signal has rows x cols samples, or enough for one frame.
SpeedCase GammatoneCase(const std::string& name, const GammatoneOptions& options) {
  return OwnCase(name, [=]<class Real>(Real /*zero*/, Shape shape) {
    constexpr double kFlopsEachStep = 26;
    CuVector<Real> signal(std::max<int64>(shape.Size(), options.WindowSize()), kUndefined);
    signal.SetRandn();
    CuMatrix<Real> out;
    GammatoneSpectrogram(signal, options, &out);
    const int32 frame = out.NumCols() - 1;
    for (const int32 band : {0, options.num_bands - 1}) {
      CheckElement<Real>(out(band, frame),
                         PlainGammatone(Vector<double>(signal), options, band, frame));
    }
    const int64 cells = int64{out.NumRows()} * out.NumCols();
    return Measure({shape, (signal.Dim() + cells) * int64{sizeof(Real)},
                    kFlopsEachStep * cells * options.WindowSize()},
                   [&] { GammatoneSpectrogram(signal, options, &out); });
  });
}

/// Three products, five smoothings of 17, and 19 for the formula.
constexpr double kNsimFlops = 107;

template <class Real>
Timing TimeNsimMap(Shape shape) {
  const auto x = RandomMatrix<Real>(shape.rows, shape.cols),
             y = RandomMatrix<Real>(shape.rows, shape.cols);
  CuMatrix<Real> map(shape.rows, shape.cols);
  NsimMap(x, y, &map);
  const int32 r = shape.rows / 2, c = shape.cols - 1;
  CheckElement<Real>(map(r, c), PlainNsim(Matrix<double>(x), Matrix<double>(y), r, c));
  return Measure({shape, 3 * shape.Size() * int64{sizeof(Real)}, kNsimFlops * shape.Size()},
                 [&] { NsimMap(x, y, &map); });
}

template <class Real>
Timing TimeNsim(Shape shape) {
  const auto x = RandomMatrix<Real>(shape.rows, shape.cols),
             y = RandomMatrix<Real>(shape.rows, shape.cols);
  CuMatrix<Real> map(shape.rows, shape.cols);
  NsimMap(x, y, &map);
  CheckElement<Real>(Nsim(x, y).similarity, map.Sum() / shape.Size());
  return Measure({shape, 2 * shape.Size() * int64{sizeof(Real)}, (kNsimFlops + 5) * shape.Size()},
                 [&] { Nsim(x, y); });
}

std::vector<SpeedCase> Cases() {
  return {GammatoneCase("GammatoneSpectrogram[48k]", {}),
          GammatoneCase("GammatoneSpectrogram[16k]", {16000, 21}), OWN_CASE("NsimMap", TimeNsimMap),
          OWN_CASE("Nsim", TimeNsim)};
}

}  // namespace
}  // namespace doppio::test

int main(int argc, char** argv) {
  doppio::SeedRandom(1);
  return doppio::test::RunSpeedTest(argc, argv, {doppio::test::Cases()});
}
