/// Online natural gradient on its own, for a training loop of your own.
#pragma once

#include <memory>
#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio {
namespace detail {
class FisherEstimate;
}

/// The online natural gradient of Povey, Zhang and Khudanpur (2015). Fed a stream of matrices of
/// one width, it multiplies each by the inverse of a smoothed, low-rank estimate of the covariance
/// of those before it.
class DOPPIO_API OnlinePreconditioner {
 public:
  struct Options {
    int32 rank = 40;                   ///< cut to the width less 1
    int32 update_period = 1;           ///< calls between refreshes, after the first 10
    float num_samples_history = 2000;  ///< rows over which the estimate forgets
    float alpha = 4;                   ///< smoothing towards the identity
  };

  explicit OnlinePreconditioner(const Options& options);
  OnlinePreconditioner(OnlinePreconditioner&& other) noexcept;
  OnlinePreconditioner& operator=(OnlinePreconditioner&& other) noexcept;
  ~OnlinePreconditioner();

  /// Preconditions X and restores its Frobenius norm. Returns the factor that took, gamma.
  ///
  /// A bad X changes neither itself nor the estimate. If it holds an infinity or a NaN, the call
  /// returns 1, and the caller's own check for those can skip the step. If it is finite, but the
  /// sum of its squares is over 1e19, the call throws DivergenceError.
  float Precondition(CuMatrixBase<float>* x);

  struct State {
    int64 refreshes;
    double rho;             ///< the variance in every direction
    std::vector<double> d;  ///< what each of the main directions has beyond that
  };

  State GetState() const;

 private:
  Options options_;
  std::unique_ptr<detail::FisherEstimate> estimate_;
  int64 calls_ = 0;
};

}  // namespace doppio
