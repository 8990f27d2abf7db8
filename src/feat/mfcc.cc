#include "doppio/feat/mfcc.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "doppio/base/check.h"

namespace doppio {
namespace {

constexpr float kLogFloor = std::numeric_limits<float>::epsilon();

/// Where coefficient i goes in a row.
int32 ColumnOf(const MfccOptions& options, int32 i) {
  return options.htk_compat ? (i + options.num_ceps - 1) % options.num_ceps : i;
}

Matrix<float> MakeTransform(const MfccOptions& options) {
  using std::numbers::pi;
  const int32 bins = options.mel.num_mel_bins;
  if (options.num_ceps < 1 || options.num_ceps > bins) {
    detail::Fail("{} mel bins cannot give {} cepstral coefficients", bins, options.num_ceps);
  }
  const double lifter = options.cepstral_lifter;
  Matrix<float> transform(options.num_ceps, bins);
  for (int32 i = 0; i < options.num_ceps; ++i) {
    double scale = std::sqrt((i > 0 || options.htk_compat ? 2.0 : 1.0) / bins);
    if (lifter != 0) scale *= 1 + lifter / 2 * std::sin(pi * i / lifter);
    for (int32 j = 0; j < bins; ++j) {
      transform(ColumnOf(options, i), j) =
          static_cast<float>(scale * std::cos(pi * i * (j + 0.5) / bins));
    }
  }
  return transform;
}

}  // namespace

Mfcc::Mfcc(const MfccOptions& options)
    : options_(options),
      framer_(options.frame),
      banks_(options.mel, options.frame.sample_frequency, framer_.FftSize()),
      transform_(MakeTransform(options)) {}

Matrix<float> Mfcc::Compute(const VectorBase<float>& signal) const {
  const int32 frames = framer_.NumFrames(signal.Dim());
  if (frames == 0) return {};
  const int32 size = framer_.FftSize();
  Eigen::FFT<float> fft;
  fft.SetFlag(Eigen::FFT<float>::HalfSpectrum);
  std::vector<float> frame(size);
  std::vector<std::complex<float>> spectrum(size);
  std::vector<float> power(size / 2);
  Matrix<float> mel(frames, options_.mel.num_mel_bins, kUndefined);
  Vector<float> energy(frames, kUndefined);
  for (int32 t = 0; t < frames; ++t) {
    const auto [raw, windowed] = framer_.Extract(signal, t, frame.data());
    energy(t) = std::log(
        std::max({options_.raw_energy ? raw : windowed, kLogFloor, options_.energy_floor}));
    fft.fwd(spectrum.data(), frame.data(), size);
    for (int32 k = 0; k < size / 2; ++k) {
      power[k] = spectrum[k].real() * spectrum[k].real() + spectrum[k].imag() * spectrum[k].imag();
    }
    banks_.Apply(power.data(), mel.RowData(t));
  }
  mel.ApplyFloor(kLogFloor);
  mel.ApplyLog();
  Matrix<float> features(frames, options_.num_ceps, kUndefined);
  features.AddMatMat(1, mel, kNoTrans, transform_, kTrans, 0);
  if (options_.use_energy) features.CopyColFromVec(energy, ColumnOf(options_, 0));
  return features;
}

}  // namespace doppio
