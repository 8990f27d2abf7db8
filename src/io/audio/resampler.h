/// Changing the sample rate of audio that comes in blocks.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "doppio/base/types.h"

struct soxr;

namespace doppio::detail {

/// Whatever the sizes of the blocks, the samples are those of Resample.
class Resampler {
 public:
  Resampler(int32 from_rate, int32 to_rate);

  /// Appends the samples that are ready. An empty block ends the audio.
  void Convert(std::span<const double> block, std::vector<double>* out);

 private:
  std::unique_ptr<soxr, void (*)(soxr*)> state_;  ///< null if the rates are equal
};

}  // namespace doppio::detail
