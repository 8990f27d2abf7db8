#include "doppio/feat/mel-banks.h"

#include <cmath>
#include <numeric>

#include "doppio/base/check.h"

namespace doppio::detail {
namespace {

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

}  // namespace

MelBanks::MelBanks(const MelOptions& options, float sample_frequency, int32 fft_size) {
  const double nyquist = sample_frequency / 2.0;
  const double low = options.low_freq;
  const double high = options.high_freq > 0 ? options.high_freq : nyquist + options.high_freq;
  if (!(low >= 0 && low < high && high <= nyquist)) {
    Fail("the mel band, {} to {} Hz, does not lie within 0 to {} Hz", low, high, nyquist);
  }
  if (options.num_mel_bins < 3)
    Fail("{} mel bins are too few; 3 is the least", options.num_mel_bins);
  const double spacing = (Mel(high) - Mel(low)) / (options.num_mel_bins + 1.0);
  for (int32 j = 0; j < options.num_mel_bins; ++j) {
    const double centre = Mel(low) + (j + 1) * spacing;
    Filter filter;
    for (int32 k = filters_.empty() ? 0 : filters_.back().first_bin; k < fft_size / 2; ++k) {
      const double distance = (Mel(2 * nyquist * k / fft_size) - centre) / spacing;
      if (distance >= 1) break;
      if (distance <= -1) continue;
      if (filter.weights.empty()) filter.first_bin = k;
      filter.weights.push_back(static_cast<float>(1 - std::abs(distance)));
    }
    if (filter.weights.empty()) {
      Fail("{} mel bins are too many at {} Hz: bin {} covers none of the FFT's {}",
           options.num_mel_bins, sample_frequency, j, fft_size / 2);
    }
    filters_.push_back(std::move(filter));
  }
}

void MelBanks::Apply(const float* spectrum, float* sums) const {
  for (const auto& [first_bin, weights] : filters_) {
    *sums++ = std::inner_product(weights.begin(), weights.end(), spectrum + first_bin, 0.0F);
  }
}

}  // namespace doppio::detail
