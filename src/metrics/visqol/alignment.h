/// The lag between two signals, as ViSQOL finds it.
#pragma once

#include <vector>

#include "kernels/executor.h"
#include "kernels/signal/correlation/correlation.h"
#include "kernels/signal/levels.h"

namespace doppio::detail {

struct Measured {
  kernels::Excerpt signal;
  kernels::Moments moments;
};

std::vector<Measured> Measure(const Executor& executor,
                              const std::vector<kernels::Excerpt>& signals);

/// Finds lags by correlation. It keeps its tables and its workspace from one call to the next.
class Aligner {
 public:
  explicit Aligner(const Executor& executor) : executor_(executor) {}

  /// For signals 0 and 1, 2 and 3, and so on: by how much to shift the second to match the first.
  /// It is 0 if either is silent, or if the best lag is over half the length of the first.
  std::vector<int32> Lags(const std::vector<Measured>& signals);

  /// Frees the tables and the workspace if they are larger than a minute or so of signal needs.
  void Shrink();

 private:
  void Correlate(std::vector<kernels::CorrelationJob> jobs);

  Executor executor_;
  Array<kernels::Complex> roots_;
  Array<double> work_;
};

}  // namespace doppio::detail
