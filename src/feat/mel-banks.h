#pragma once

#include <vector>

#include "doppio/base/types.h"

namespace doppio {

/// The names and defaults are those of Kaldi's flags.
struct MelOptions {
  int32 num_mel_bins = 23;
  float low_freq = 20;
  float high_freq = 0;  ///< 0 or less counts from half the sample rate
};

namespace detail {

/// Triangles of height 1 that are straight, and evenly spaced, on the mel axis.
class MelBanks {
 public:
  MelBanks(const MelOptions& options, float sample_frequency, int32 fft_size);

  /// From fft_size / 2 powers to num_mel_bins sums.
  void Apply(const float* spectrum, float* sums) const;

 private:
  struct Filter {
    int32 first_bin = 0;
    std::vector<float> weights;
  };
  std::vector<Filter> filters_;
};

}  // namespace detail
}  // namespace doppio
