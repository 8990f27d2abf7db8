/// Computing the gammatone spectrograms of many signals at once.
#pragma once

#include <vector>

#include "doppio/metrics/gammatone.h"
#include "kernels/executor.h"
#include "kernels/signal/gammatone/gammatone.h"

namespace doppio::detail {

/// Gammatone filters and their window, in an Executor's memory.
class Filterbank {
 public:
  Filterbank(const Executor& executor, const GammatoneOptions& options);

  Shape ShapeFor(const kernels::Excerpt& signal) const {
    return {options_.num_bands, options_.NumFrames(signal.length)};
  }

  /// Writes the spectrogram of each signal, with the frames of all in one launch.
  void Run(const std::vector<kernels::Excerpt>& signals,
           const std::vector<View<double>>& spectrograms) const;
  Matrices<double> Run(const std::vector<kernels::Excerpt>& signals) const;

 private:
  Executor executor_;
  GammatoneOptions options_;
  Array<kernels::GammatoneFilter> filters_;
  Array<double> window_;
};

}  // namespace doppio::detail
