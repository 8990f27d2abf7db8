#include "feat/mel-banks.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "doppio/base/log.h"

namespace doppio::detail {
namespace {

constexpr int32 kMaxFilters = 4096;

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }
double Hertz(double mel) { return 700 * std::expm1(mel / 1127); }

/// Moves points on the mel axis along three straight lines in hertz, which keep the band's ends.
void Warp(const MelOptions& options, double high, double nyquist, std::vector<double>* points) {
  const double warp = options.vtln_warp, low = options.low_freq;
  const double vtln_high = options.vtln_high < 0 ? nyquist + options.vtln_high : options.vtln_high;
  const double from[] = {low, options.vtln_low * std::max(1.0, warp),
                         vtln_high * std::min(1.0, warp), high};
  const double to[] = {low, from[1] / warp, from[2] / warp, high};
  if (!(low < options.vtln_low && options.vtln_low < vtln_high && vtln_high < high)) {
    Fail("the warp's knees, {} and {} Hz, must lie in that order within the mel band, {} to {} Hz",
         options.vtln_low, vtln_high, low, high);
  }
  if (!(warp > 0 && from[1] < from[2])) Fail("the warp {} is out of range", options.vtln_warp);
  for (double& point : *points) {
    const double hertz = Hertz(point);
    const int i = hertz < from[1] ? 0 : hertz < from[2] ? 1 : 2;
    point = Mel(to[i] + (hertz - from[i]) * (to[i + 1] - to[i]) / (from[i + 1] - from[i]));
  }
}

}  // namespace

std::vector<MelFilter> KaldiFilters(const MelOptions& options, float sample_frequency, int32 bins) {
  const double nyquist = sample_frequency / 2.0;
  const double low = options.low_freq;
  const double high = options.high_freq > 0 ? options.high_freq : nyquist + options.high_freq;
  if (!(low >= 0 && low < high && high <= nyquist)) {
    Fail("the mel band, {} to {} Hz, does not lie within 0 to {} Hz", low, high, nyquist);
  }
  const int32 count = options.num_mel_bins;
  if (count < 3) Fail("{} mel bins are too few; 3 is the least", count);
  if (count > kMaxFilters) Fail("{} mel bins are over the limit of {}", count, kMaxFilters);

  std::vector<double> points(count + 2);
  for (int32 j = 0; j < count + 2; ++j) {
    points[j] = Mel(low) + j * (Mel(high) - Mel(low)) / (count + 1);
  }
  if (options.vtln_warp != 1) Warp(options, high, nyquist, &points);
  std::vector<MelFilter> filters(count);
  int32 empty = 0;
  for (int32 j = 0; j < count; ++j) {
    const double left = points[j], centre = points[j + 1], right = points[j + 2];
    for (int32 k = j == 0 ? 0 : filters[j - 1].first_bin; k < bins; ++k) {
      const double mel = Mel(nyquist * k / bins);
      if (mel >= right) break;
      if (mel <= left) continue;
      if (filters[j].weights.empty()) filters[j].first_bin = k;
      filters[j].weights.push_back(static_cast<float>(
          std::min((mel - left) / (centre - left), (right - mel) / (right - centre))));
    }
    if (!filters[j].weights.empty()) continue;
    filters[j] = {j == 0 ? 0 : filters[j - 1].first_bin, {0}};
    ++empty;
  }
  if (empty > 0) {
    Warn(fmt::format(
        "{} of the {} mel bins cover none of the FFT's {} at {} Hz, and so always have the floor's "
        "value, as in Kaldi",
        empty, count, bins, sample_frequency));
  }
  return filters;
}

}  // namespace doppio::detail
