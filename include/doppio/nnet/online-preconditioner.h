/// Online natural gradient on its own, for a training loop of your own.
#pragma once

#include <iosfwd>
#include <memory>
#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"
#include "doppio/cudamatrix/cu-scalar.h"

namespace doppio {
namespace detail {
struct EstimateOnDevice;
struct StoredEstimate;
}  // namespace detail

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

  /// The same, with gamma left on the device, so that a CuGraph can record the call. Each replay
  /// is then one more call. Where the form above would throw DivergenceError, gamma is NaN.
  ///
  /// A graph that is recorded before the first direct call must hold the work of that call too, and
  /// is slower. Outside a graph, calls wait until one has had a good X.
  void Precondition(CuMatrixBase<float>* x, CuScalar<float>* gamma);

  struct State {
    int64 refreshes;
    double rho;             ///< the variance in every direction
    std::vector<double> d;  ///< what each of the main directions has beyond that
  };

  State GetState() const;

  /// The options and the estimate. In either form, a preconditioner that has read them gives the
  /// bits that the writer would have. Graphs must be recorded again after a Read.
  void Write(std::ostream& out, bool binary) const;
  void Read(std::istream& in, bool binary);

 private:
  /// With `waits`, it queues only the work that X needs, and throws if X is too large.
  void Queue(CuMatrixBase<float>* x, CuScalar<float>* gamma, bool waits);
  detail::StoredEstimate Store() const;

  Options options_;
  /// What was read stays on the host until the next call, so a GPU may be selected in between.
  std::unique_ptr<detail::StoredEstimate> stored_;
  std::unique_ptr<detail::EstimateOnDevice> on_device_;
};

}  // namespace doppio
