#include "doppio/feat/framing.h"

#include <Eigen/Core>
#include <bit>
#include <cmath>
#include <numbers>

#include "doppio/base/check.h"

namespace doppio::detail {
namespace {

int32 ToSamples(const char* name, float milliseconds, float rate, int32 least) {
  constexpr int32 kMost = 1 << 20;
  const double samples = std::trunc(static_cast<double>(rate) * 0.001 * milliseconds);
  if (!(samples >= least && samples <= kMost)) {
    Fail("a frame {} of {} ms at {} Hz is {} samples, but must be from {} to {}", name,
         milliseconds, rate, samples, least, kMost);
  }
  return static_cast<int32>(samples);
}

double WindowAt(const FrameOptions& options, double angle) {
  const double hanning = 0.5 - 0.5 * std::cos(angle);
  switch (options.window_type) {
    case WindowType::kPovey:
      return std::pow(hanning, 0.85);
    case WindowType::kHanning:
      return hanning;
    case WindowType::kHamming:
      return 0.54 - 0.46 * std::cos(angle);
    case WindowType::kSine:
      return std::sin(angle / 2);
    case WindowType::kBlackman:
      return hanning + (0.5 - options.blackman_coeff) * (std::cos(2 * angle) - 1);
    case WindowType::kRectangular:
      break;
  }
  return 1;
}

/// Reflects i into [0, n), repeating the end samples.
int64 Mirror(int64 i, int64 n) {
  const int64 phase = (i % (2 * n) + 2 * n) % (2 * n);
  return phase < n ? phase : 2 * n - 1 - phase;
}

}  // namespace

Framer::Framer(const FrameOptions& options)
    : options_(options),
      length_(ToSamples("length", options.frame_length, options.sample_frequency, 2)),
      shift_(ToSamples("shift", options.frame_shift, options.sample_frequency, 1)),
      fft_size_(options.round_to_power_of_two
                    ? static_cast<int32>(std::bit_ceil(static_cast<uint32>(length_)))
                    : length_),
      window_(length_) {
  if (fft_size_ % 2 != 0) Fail("an unpadded frame must have an even length, not {}", length_);
  if (!(options.preemphasis_coefficient >= 0 && options.preemphasis_coefficient <= 1)) {
    Fail("the pre-emphasis coefficient {} is not from 0 to 1", options.preemphasis_coefficient);
  }
  for (int32 i = 0; i < length_; ++i) {
    window_[i] = static_cast<float>(WindowAt(options, 2 * std::numbers::pi * i / (length_ - 1)));
  }
}

int32 Framer::NumFrames(int32 num_samples) const {
  if (!options_.snip_edges) return static_cast<int32>((int64{num_samples} + shift_ / 2) / shift_);
  return num_samples < length_ ? 0 : 1 + (num_samples - length_) / shift_;
}

Framer::Energies Framer::Extract(const VectorBase<float>& signal, int32 t, float* frame) const {
  Eigen::Map<Eigen::ArrayXf> v(frame, length_);
  const int64 first = int64{t} * shift_ + (options_.snip_edges ? 0 : shift_ / 2 - length_ / 2);
  if (first >= 0 && first + length_ <= signal.Dim()) {
    v = Eigen::Map<const Eigen::ArrayXf>(signal.Data() + first, length_);
  } else {
    for (int32 i = 0; i < length_; ++i) v[i] = signal.Data()[Mirror(first + i, signal.Dim())];
  }
  if (options_.remove_dc_offset) v -= v.mean();
  const float raw = v.square().sum();
  const float c = options_.preemphasis_coefficient;
  for (int32 i = length_ - 1; i > 0; --i) frame[i] = (frame[i] - c * frame[i - 1]) * window_[i];
  frame[0] = (frame[0] - c * frame[0]) * window_[0];
  return {raw, v.square().sum()};
}

}  // namespace doppio::detail
