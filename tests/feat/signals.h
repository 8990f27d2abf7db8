/// What the tests of features share.
#pragma once

#include <cmath>
#include <complex>
#include <numbers>

#include "doppio/feat/extractor.h"
#include "doppio/runtime/isa.h"
#include "support/testing.h"

namespace doppio::test {

inline Vector<float> Noise(int32 size, float deviation) {
  Vector<float> samples(size);
  samples.SetRandn();
  samples.Scale(deviation);
  return samples;
}

/// Three hours at 16 kHz.
inline Vector<float> RepeatedForThreeHours(const Vector<float>& period) {
  Vector<float> samples(3 * 3600 * 16000, kUndefined);
  SubMatrix<float>(samples.Data(), samples.Dim() / period.Dim(), period.Dim(), period.Dim())
      .CopyRowsFromVec(period);
  return samples;
}

inline Matrix<float> OnDevice(const FeatureExtractor& extractor, const Signal& signal) {
  CuMatrix<float> features;
  extractor.Compute(signal, &features);
  return Matrix<float>(features);
}

/// Once on the GPU, or else with each instruction set that the processor has.
template <class Body>
void ForEachIsa(Body body) {
  using detail::Isa;
  const Isa active = detail::ActiveIsa();
  for (const Isa isa : {Isa::kBaseline, Isa::kAvx2, Isa::kAvx512}) {
    if (isa > detail::BestIsa() || (isa != active && CuDevice::Instantiate().Enabled())) continue;
    SCOPED_TRACE(detail::IsaName(isa));
    detail::SetIsa(isa);
    body();
  }
  detail::SetIsa(active);
}

/// Of the first half of the bins, by the definition. The frame is padded to `size`.
inline std::vector<double> PlainPowers(const std::vector<double>& frame, int32 size) {
  std::vector<std::complex<double>> roots(size);
  for (int32 j = 0; j < size; ++j) roots[j] = std::polar(1.0, -2 * std::numbers::pi * j / size);
  std::vector<double> powers(size / 2);
  for (size_t k = 0; k < powers.size(); ++k) {
    std::complex<double> sum;
    for (size_t j = 0; j < frame.size(); ++j) sum += frame[j] * roots[j * k % size];
    powers[k] = std::norm(sum);
  }
  return powers;
}

inline double Triangle(double x, double left, double centre, double right) {
  return std::max(0.0, std::min((x - left) / (centre - left), (right - x) / (right - centre)));
}

}  // namespace doppio::test
