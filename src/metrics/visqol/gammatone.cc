// The filters are those of Slaney, Apple Technical Report 35 (1993).

#include "doppio/metrics/gammatone.h"

#include <cmath>
#include <complex>
#include <numbers>

#include "metrics/visqol/filterbank.h"
#include "metrics/visqol/in-double.h"

namespace doppio {
namespace {

using std::numbers::pi;

// Glasberg and Moore's bandwidth is f / kEarQ + kLeastBandwidth.
constexpr double kEarQ = 9.26449;
constexpr double kLeastBandwidth = 24.7;

detail::kernels::GammatoneFilter DesignFilter(double centre, int32 rate) {
  const double theta = 2 * pi * centre / rate;
  const double rho = std::exp(-1.019 * 2 * pi * (centre / kEarQ + kLeastBandwidth) / rate);
  detail::kernels::GammatoneFilter filter{{2 * rho * std::cos(theta), -rho * rho}, {}, 1};
  const std::complex<double> delay = std::polar(1.0, -theta);
  // In factors, since multiplied out it nearly cancels in the low bands.
  const double denominator = (1 - rho) * std::abs(1.0 - rho * delay * delay);
  const double root2 = std::numbers::sqrt2;
  const double slopes[] = {root2 + 1, -root2 - 1, root2 - 1, 1 - root2};
  for (int32 k = 0; k < detail::kernels::kGammatoneSections; ++k) {
    filter.zeros[k] = -rho * (std::cos(theta) + slopes[k] * std::sin(theta));
    filter.scale *= denominator / std::abs(1.0 + filter.zeros[k] * delay);
  }
  return filter;
}

}  // namespace

int32 GammatoneOptions::WindowSize() const {
  if (sample_rate < 4000 || sample_rate > 768000) {
    detail::Fail("the sample rate is {} Hz, but must be from 4000 to 768000", sample_rate);
  }
  return static_cast<int32>(std::lround(sample_rate * 0.08));
}

int32 GammatoneOptions::NumFrames(int32 num_samples) const {
  const int32 size = WindowSize();
  return num_samples < size ? 0 : 1 + (num_samples - size) / WindowShift();
}

std::vector<double> GammatoneOptions::CenterFrequencies() const {
  const double high = high_freq == 0 ? sample_rate / 2.0 : high_freq;
  if (num_bands < 1 || num_bands > 128) {
    detail::Fail("GammatoneOptions: num_bands is {}, but must be from 1 to 128", num_bands);
  }
  if (!(low_freq > 0 && low_freq < high && high <= sample_rate / 2.0)) {
    detail::Fail("GammatoneOptions: {} to {} Hz is not a range above 0 and within half of {} Hz",
                 low_freq, high, sample_rate);
  }
  constexpr double kKnee = kEarQ * kLeastBandwidth;
  const double step = (std::log(low_freq + kKnee) - std::log(high + kKnee)) / num_bands;
  std::vector<double> centres(num_bands);
  for (int32 b = 0; b < num_bands; ++b) {
    centres[b] = (high + kKnee) * std::exp((num_bands - b) * step) - kKnee;
  }
  return centres;
}

namespace detail {

Filterbank::Filterbank(const Executor& executor, const GammatoneOptions& options)
    : executor_(executor), options_(options) {
  std::vector<kernels::GammatoneFilter> filters;
  for (const double centre : options.CenterFrequencies()) {
    filters.push_back(DesignFilter(centre, options.sample_rate));
  }
  std::vector<double> window(options.WindowSize());
  for (size_t n = 0; n < window.size(); ++n) {
    window[n] = 0.5 - 0.5 * std::cos(2 * pi * n / (window.size() - 1));
  }
  filters_ = executor.Upload(filters);
  window_ = executor.Upload(window);
}

void Filterbank::Run(const std::vector<kernels::Excerpt>& signals,
                     const std::vector<View<double>>& spectrograms) const {
  std::vector<kernels::GammatoneSignal> jobs(signals.size());
  for (size_t i = 0; i < signals.size(); ++i) jobs[i] = {signals[i], spectrograms[i]};
  executor_.WithList(
      jobs, [](const auto& job) { return job.out.shape.cols; },
      [&](const auto& list) {
        executor_.Dispatch(
            kernels::GammatoneEngine{},
            kernels::GammatoneJob{filters_.Data(), options_.num_bands, window_.Data(),
                                  options_.WindowSize(), options_.WindowShift(), list});
      });
}

Matrices<double> Filterbank::Run(const std::vector<kernels::Excerpt>& signals) const {
  std::vector<Shape> shapes;
  shapes.reserve(signals.size());
  for (const kernels::Excerpt& signal : signals) shapes.push_back(ShapeFor(signal));
  Matrices<double> spectrograms(executor_, shapes);
  Run(signals, spectrograms.Views());
  return spectrograms;
}

template <class Real, class Space>
void FillGammatoneSpectrogram(const VectorOps<Real, Space>& signal, const GammatoneOptions& options,
                              MatrixOps<Real, Space>* spectrogram) {
  if (spectrogram->NumCols() == 0) return;
  const Space space("GammatoneSpectrogram");
  const InDouble samples(space, signal.View());
  const kernels::Excerpt whole{samples.Read().data, signal.Dim()};
  InDouble(space, spectrogram->View()).Write([&](const View<double>& out) {
    Filterbank(Executor(space), options).Run({whole}, {out});
  });
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                          \
  template void FillGammatoneSpectrogram(const VectorOps<Real, Space>&, const GammatoneOptions&, \
                                         MatrixOps<Real, Space>*);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)
#undef DOPPIO_INSTANTIATE

}  // namespace detail
}  // namespace doppio
