/// The low-rank estimate of the Fisher matrix that online natural gradient keeps.
#pragma once

#include "doppio/nnet/online-preconditioner.h"
#include "kernels/training/refresh.h"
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

  int32 Dim() const { return dim_; }
  /// The estimate as it is after the Prepare of that call. Throws DivergenceError if any data were
  /// not finite.
  OnlinePreconditioner::State StateAt(int64 call) const;

 private:
  int64 RefreshesBefore(int64 call) const;
  bool Refreshes(int64 call) const { return RefreshesBefore(call + 1) > RefreshesBefore(call); }
  CuSubMatrix<float> Basis() const { return basis_and_products_.RowRange(0, rank_); }
  CuSubMatrix<float> Products() const { return basis_and_products_.RowRange(rank_, rank_); }
  kernels::Spectrum SpectrumView() { return {spectrum_.Data(), rank_, dim_, options_.alpha}; }
  void FinishRefresh();

  OnlinePreconditioner::Options options_;
  int32 dim_;
  int32 rank_;
  CuVector<double> spectrum_;
  CuMatrix<float> basis_and_products_;  ///< [V; J]
};

}  // namespace doppio::detail
