/// The low-rank estimate of the Fisher matrix that online natural gradient keeps.
#pragma once

#include "doppio/nnet/online-preconditioner.h"
#include "kernels/training/preconditioner-call.h"
#include "nnet/optim/preconditioner.h"

namespace doppio::detail {

void CheckOptions(const OnlinePreconditioner::Options& options);

/// The online preconditioner, wholly on the device; kernels/training/refresh.h has the maths. Apply
/// only starts a refresh. The next Prepare ends it, and so can run beside the next forward pass.
class FisherEstimate : public Preconditioner {
 public:
  FisherEstimate(const OnlinePreconditioner::Options& options, int32 dim);

  int32 KindOf(int64 call) const override;
  void Prepare(int64 call) override;
  void Apply(int64 call, CuMatrixBase<float>* x, const CuMatrixBase<float>& squares) override;
  void Write(std::ostream& out) const override;
  void Read(std::istream& in) override;

  /// Apply and the next Prepare in one, but for the squared norms. The device does what `*call`
  /// says; only the work that `most` allows is queued.
  void ApplyAsDecided(const kernels::PreconditionerCall* call,
                      const kernels::PreconditionerCall& most, CuMatrixBase<float>* x,
                      const CuVectorBase<float>& squares);

  int32 Dim() const { return dim_; }
  CuSubMatrix<float> Basis() const { return basis_and_products_.RowRange(0, rank_); }
  /// In place of the first Prepare: goes on from what StateAt and Basis gave.
  void Resume(const OnlinePreconditioner::State& state, const MatrixBase<float>& basis);
  /// The estimate as it is after the Prepare of that call. Throws DivergenceError if any data were
  /// not finite.
  OnlinePreconditioner::State StateAt(int64 call) const;

 private:
  bool Refreshes(int64 call) const {
    return rank_ > 0 && kernels::Refreshes(call, options_.update_period);
  }
  CuSubMatrix<float> Products() const { return basis_and_products_.RowRange(rank_, rank_); }
  /// `enabled` is as in Spectrum.
  kernels::Spectrum SpectrumView(const int32* enabled = nullptr) {
    return {spectrum_.Data(), rank_, dim_, options_.alpha, enabled};
  }
  void BeginRefresh(const CuMatrixBase<float>& x, const CuMatrixBase<float>& projection,
                    const CuVectorBase<float>& squares, const int32* enabled = nullptr);
  void FinishRefresh(const int32* enabled = nullptr);

  OnlinePreconditioner::Options options_;
  int32 dim_;
  int32 rank_;
  CuVector<double> spectrum_;
  CuMatrix<float> basis_and_products_;  ///< [V; J]
};

}  // namespace doppio::detail
