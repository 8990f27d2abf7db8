// Kaldi's resampler. Output k lies at k from_rate / to_rate input samples, so the filters repeat.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/check.h"
#include "doppio/io/resample.h"
#include "doppio/runtime/threads.h"
#include "io/audio/rate-limits.h"

namespace doppio {
namespace {

/// A sinc under a Hann window of six zeros a side, `t` input samples from its centre.
double Tap(double cutoff, double t) {
  using std::numbers::pi;
  if (std::abs(t) >= 3 / cutoff) return 0;
  if (t == 0) return 2 * cutoff;
  return std::sin(2 * pi * cutoff * t) / (pi * t) * (1 + std::cos(2 * pi * cutoff * t / 6)) / 2;
}

}  // namespace

Vector<float> ResampleAsKaldi(const VectorBase<float>& samples, int32 from_rate, int32 to_rate) {
  constexpr int32 kMaxRate = 1 << 20;
  DOPPIO_CHECK(std::min(from_rate, to_rate) > 0 && std::max(from_rate, to_rate) <= kMaxRate,
               "the rates {} and {} must be from 1 to {} Hz", from_rate, to_rate, kMaxRate);
  detail::CheckResampling(from_rate, to_rate);
  if (from_rate == to_rate) return Vector<float>(samples);
  const int64 size = samples.Dim(), count = detail::CeilDiv(size * to_rate, from_rate);
  DOPPIO_CHECK(count <= INT32_MAX, "{} samples at {} Hz are too many", count, to_rate);
  const int64 period = to_rate / std::gcd(from_rate, to_rate);
  const int64 advance = from_rate / std::gcd(from_rate, to_rate);
  const double cutoff = 0.99 * std::min(from_rate, to_rate) / 2 / from_rate;
  const auto reach = static_cast<int64>(3 / cutoff);
  const int64 taps = detail::RoundUp(2 * reach + 2, 4);

  std::vector<int64> firsts(std::min(period, count));
  std::vector<float> filters;
  for (int64 phase = 0; phase < std::ssize(firsts); ++phase) {
    firsts[phase] = phase * advance / period - reach;
    const double centre = static_cast<double>(phase * advance) / static_cast<double>(period);
    for (int64 i = firsts[phase]; i < firsts[phase] + taps; ++i) {
      filters.push_back(static_cast<float>(Tap(cutoff, static_cast<double>(i) - centre)));
    }
  }

  Vector<float> out(static_cast<int32>(count), kUndefined);
  constexpr int64 kTask = 1 << 14;
  detail::ParallelFor(detail::CeilDiv(count, kTask), [&](int64 task) {
    const float* in = samples.Data();
    int64 phase = task * kTask % period, origin = task * kTask / period * advance;
    for (int64 k = task * kTask; k < std::min(count, (task + 1) * kTask); ++k) {
      const int64 first = origin + firsts[phase], end = std::min(taps, size - first);
      const float* filter = &filters[phase * taps];
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (int64 i = std::max<int64>(-first, 0); i < end; ++i) sum += filter[i] * in[first + i];
      out.Data()[k] = sum;
      if (++phase == period) phase = 0, origin += advance;
    }
  });
  return out;
}

}  // namespace doppio
