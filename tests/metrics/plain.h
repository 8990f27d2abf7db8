/// The gammatone spectrogram and NSIM by their definitions, for the tests and the speed test.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "doppio/matrix/matrix-lib.h"
#include "doppio/metrics/gammatone.h"

namespace doppio::test {

/// One element: four sections in transposed direct form II, one after another, in long double.
inline double PlainGammatone(const Vector<double>& signal, const GammatoneOptions& options,
                             int32 band, int32 frame) {
  using Wide = long double;
  const Wide pi = std::numbers::pi_v<Wide>;
  const int32 size = options.WindowSize();
  std::vector<Wide> samples(size);
  for (int32 n = 0; n < size; ++n) {
    samples[n] = signal(frame * (size / 4) + n) * (0.5L - 0.5L * std::cos(2 * pi * n / (size - 1)));
  }
  const Wide centre = options.CenterFrequencies()[band];
  const Wide theta = 2 * pi * centre / options.sample_rate;
  const Wide rho = std::exp(-1.019L * 2 * pi * (centre / 9.26449L + 24.7L) / options.sample_rate);
  const Wide a1 = -2 * rho * std::cos(theta), a2 = rho * rho;
  const std::complex<Wide> z = std::polar<Wide>(1, -theta);
  for (int k = 0; k < 4; ++k) {
    const Wide slope = (k % 2 == 0 ? 1 : -1) * std::sqrt(3 + (k < 2 ? 1 : -1) * std::sqrt(8.0L));
    const Wide b1 = -rho * (std::cos(theta) + slope * std::sin(theta));
    const Wide gain = std::abs((1.0L + b1 * z) / (1.0L + a1 * z + a2 * z * z));
    Wide u = 0, v = 0;
    for (Wide& x : samples) {
      const Wide y = x + u;
      u = b1 * x + v - a1 * y;
      v = -a2 * y;
      x = y / gain;
    }
  }
  Wide sum = 0;
  for (const Wide y : samples) sum += y * y;
  return static_cast<double>(std::sqrt(sum / size));
}

/// One cell of the map.
inline double PlainNsim(const MatrixBase<double>& x, const MatrixBase<double>& y, int32 r,
                        int32 c) {
  constexpr double kWeights[] = {0.619485845753726, 0.0838251475442633, 0.0113033910173052};
  long double mx = 0, my = 0, xx = 0, yy = 0, xy = 0;
  for (int32 i = -1; i <= 1; ++i) {
    for (int32 j = -1; j <= 1; ++j) {
      const int32 row = std::clamp(r + i, 0, x.NumRows() - 1);
      const int32 col = std::clamp(c + j, 0, x.NumCols() - 1);
      const long double w = kWeights[std::abs(i) + std::abs(j)], a = x(row, col), b = y(row, col);
      mx += w * a;
      my += w * b;
      xx += w * a * a;
      yy += w * b * b;
      xy += w * a * b;
    }
  }
  const long double root = std::sqrt(std::max((xx - mx * mx) * (yy - my * my), 0.0L));
  return static_cast<double>((2 * mx * my + 1e-4L) / (mx * mx + my * my + 1e-4L) *
                             (xy - mx * my + 4.5e-4L) / (4.5e-4L + root));
}

}  // namespace doppio::test
