#pragma once

#include <future>

#include "doppio/cudamatrix/cu-matrix.h"
#include "doppio/nnet/fisher-estimate.h"

namespace doppio {

/// The online natural gradient of Povey, Zhang and Khudanpur (2015). Fed a stream of matrices of
/// one width, it multiplies each by the inverse of a smoothed, low-rank estimate of the covariance
/// of those before it.
class OnlinePreconditioner {
 public:
  struct Options {
    int32 rank = 40;                   ///< cut to the width less 1
    int32 update_period = 1;           ///< calls between refreshes, after the first 10
    float num_samples_history = 2000;  ///< rows over which the estimate forgets
    float alpha = 4;                   ///< smoothing towards the identity
  };

  explicit OnlinePreconditioner(const Options& options);

  /// Preconditions X and restores its Frobenius norm. Returns the factor that took, gamma.
  float Precondition(CuMatrixBase<float>* x);

  /// Leaves gamma to the caller, and so waits for the GPU only at a refresh. The two rows of
  /// `squares` get the squared norms of X's rows, before and after.
  void PreconditionUnscaled(CuMatrixBase<float>* x, const CuMatrixBase<float>& squares);

  struct State {
    int64 refreshes;
    double rho;             ///< the variance in every direction
    std::vector<double> d;  ///< what each of the main directions has beyond that
  };

  State GetState();

 private:
  int32 Rank() const { return static_cast<int32>(spectrum_.d.size()); }
  CuSubMatrix<float> Basis() const { return basis_and_products_.RowRange(0, Rank()); }

  void Initialize(const CuMatrixBase<float>& x, const CuMatrixBase<float>& squares);
  CuMatrix<float> Project(const CuMatrixBase<float>& x) const;
  void StartRefresh(const CuMatrixBase<float>& x, const CuMatrixBase<float>& projection,
                    const CuMatrixBase<float>& squares);
  void FinishRefresh();

  Options options_;
  detail::FisherSpectrum spectrum_;
  CuMatrix<float> basis_and_products_;  ///< [V; J]
  int64 refreshes_ = 0;
  int32 calls_since_refresh_ = 0;
  std::future<detail::Refresh> refresh_;  ///< not needed until the next call
};

}  // namespace doppio
