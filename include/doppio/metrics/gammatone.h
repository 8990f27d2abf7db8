/// The gammatone spectrogram, a model of the ear's filters that ViSQOL compares signals by.
#pragma once

#include <vector>

#include "doppio/matrix/owners.h"

namespace doppio {

/// The defaults are those of ViSQOL's audio mode.
struct DOPPIO_API GammatoneOptions {
  int32 sample_rate = 48000;  ///< from 4,000 to 768,000
  int32 num_bands = 32;       ///< up to 128
  double low_freq = 50;       ///< the centre of the lowest band
  double high_freq = 0;       ///< one step above the highest centre; 0 is half the rate

  /// 80 ms, and a quarter of that.
  int32 WindowSize() const;
  int32 WindowShift() const { return WindowSize() / 4; }
  int32 NumFrames(int32 num_samples) const;

  /// In Hz, evenly spaced on the ERB scale. Throws if the options make no sense.
  std::vector<double> CenterFrequencies() const;
};

namespace detail {
template <class Real, class Space>
DOPPIO_API void FillGammatoneSpectrogram(const VectorOps<Real, Space>& signal,
                                         const GammatoneOptions& options,
                                         MatrixOps<Real, Space>* spectrogram);
}

/// Resizes a Matrix or a CuMatrix to bands by frames. Each element is the root mean square of a
/// Hann-windowed frame through a fourth-order gammatone filter that starts at rest. The arithmetic
/// is double whatever Real is.
template <class Real, class Space, class Base>
void GammatoneSpectrogram(const VectorOps<Real, Space>& signal, const GammatoneOptions& options,
                          detail::MatrixOwner<Base>* spectrogram) {
  const auto bands = static_cast<int32>(options.CenterFrequencies().size());
  const int32 frames = options.NumFrames(signal.Dim());
  spectrogram->Resize(frames > 0 ? bands : 0, frames, kUndefined);
  detail::FillGammatoneSpectrogram<Real, Space>(signal, options, spectrogram);
}

}  // namespace doppio
