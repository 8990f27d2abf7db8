/// The gammatone engine: the root mean square of each windowed frame through each band's filter.
#pragma once

#include "doppio/kernels/view.h"
#include "kernels/jobs.h"
#include "kernels/signal/excerpt.h"

namespace doppio::detail::kernels {

struct GammatoneEngine {};

inline constexpr int32 kGammatoneSections = 4;

/// Section k is (1 + zeros[k] / z) / (1 - feedback[0] / z - feedback[1] / z^2).
struct GammatoneFilter {
  double feedback[2];
  double zeros[kGammatoneSections];
  double scale;  ///< of the whole cascade
};

struct GammatoneSignal {
  Excerpt samples;
  View<double> out;  ///< bands by frames
};

struct GammatoneJob {
  const GammatoneFilter* filters;
  int32 bands;
  const double* window;
  int32 length;
  int32 shift;
  JobList<GammatoneSignal> signals;  ///< whose parts are their frames

  /// One frame of all those, as a signal with one column.
  DOPPIO_HD GammatoneSignal Frame(int32 frame) const {
    const auto [signal, t] = signals[frame];
    return {signal.samples.Cut(t * shift, t * shift + length),
            {signal.out.data + t, {bands, 1}, signal.out.stride}};
  }
};

/// The state of a filter, or of a vector of them, in 13 multiply-adds a sample. Each section works
/// one sample behind the one before it, so that no step waits for its own results. A frame is
/// therefore followed by kDelay zeros.
template <class Real>
class Cascade {
 public:
  static constexpr int32 kDelay = kGammatoneSections - 1;

  struct Coefficients {
    Real feedback[2];
    Real zeros[kGammatoneSections];
  };

  DOPPIO_HD void Step(const Coefficients& filter, Real x) {
    DOPPIO_UNROLL
    for (int32 k = kGammatoneSections; k > 0; --k) {
      const Real in = k > 1 ? last_[k - 1] : x;
      const Real earlier_in = k > 1 ? before_last_[k - 1] : last_[0];
      Real y = Fma(filter.feedback[1], before_last_[k], in);
      y = Fma(filter.zeros[k - 1], earlier_in, y);
      y = Fma(filter.feedback[0], last_[k], y);
      before_last_[k] = last_[k];
      last_[k] = y;
    }
    last_[0] = x;
    energy_ = Fma(last_[kGammatoneSections], last_[kGammatoneSections], energy_);
  }

  DOPPIO_HD Real Energy() const { return energy_; }

 private:
  /// The input, and the output of each section.
  Real last_[kGammatoneSections + 1] = {};
  Real before_last_[kGammatoneSections + 1] = {};
  Real energy_ = {};
};

/// The windowed sample, and 0 past the end.
DOPPIO_HD double Windowed(const GammatoneJob& job, const Excerpt& samples, int64 n) {
  double weight = 0;
  if (n < job.length) weight = job.window[n];
  return samples.At(n) * weight;
}

DOPPIO_HD double RootMeanSquare(const GammatoneJob& job, int32 band, double energy) {
  return job.filters[band].scale * sqrt(energy / job.length);
}

}  // namespace doppio::detail::kernels
