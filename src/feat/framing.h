#pragma once

#include <vector>

#include "doppio/matrix/vector.h"

namespace doppio {

enum class WindowType { kPovey, kHanning, kHamming, kSine, kBlackman, kRectangular };

/// The names and defaults are those of Kaldi's flags. No dither is added.
struct FrameOptions {
  float sample_frequency = 16000;
  float frame_length = 25;  ///< in milliseconds
  float frame_shift = 10;
  /// Keep only frames that fit the signal; otherwise centre them, and mirror the signal's ends.
  bool snip_edges = true;
  bool remove_dc_offset = true;
  float preemphasis_coefficient = 0.97F;
  WindowType window_type = WindowType::kPovey;
  float blackman_coeff = 0.42F;
  bool round_to_power_of_two = true;
};

namespace detail {

/// Cuts a signal into windowed frames, ready for the FFT.
class Framer {
 public:
  explicit Framer(const FrameOptions& options);

  int32 FftSize() const { return fft_size_; }
  int32 NumFrames(int32 num_samples) const;

  /// The sums of squares before pre-emphasis, and after the window.
  struct Energies {
    float raw;
    float windowed;
  };

  /// Writes frame t to the start of `frame`, and leaves the padding alone.
  Energies Extract(const VectorBase<float>& signal, int32 t, float* frame) const;

 private:
  FrameOptions options_;
  int32 length_;
  int32 shift_;
  int32 fft_size_;
  std::vector<float> window_;
};

}  // namespace detail
}  // namespace doppio
