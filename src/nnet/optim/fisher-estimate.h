/// The low-rank estimate of the Fisher matrix that online natural gradient keeps.
#pragma once

#include "doppio/nnet/config-line.h"
#include "doppio/nnet/online-preconditioner.h"
#include "kernels/training/preconditioner-call.h"
#include "nnet/optim/preconditioner.h"

namespace doppio::detail {

void CheckOptions(const OnlinePreconditioner::Options& options);

/// The online preconditioner, wholly on the device; kernels/training/refresh.h has the maths. Apply
/// only starts a refresh. The next Prepare ends it, and so can run beside the next forward pass.
class FisherEstimate : public Preconditioner {
 public:
  FisherEstimate(const OnlinePreconditioner::Options& options, int32 dim,
                 NnetFormat format = NnetFormat::kNnet2);

  int32 KindOf(int64 call) const override;
  void Prepare(int64 call) override;
  void Apply(int64 call, CuMatrixBase<float>* x, const CuMatrixBase<float>& squares) override;
  void Write(std::ostream& out) const override;
  void Read(std::istream& in) override;

  /// In place of Apply, for a caller that will Shrink a product of X: it leaves X as it is, and
  /// writes the factor that would restore its norm. X is the blocks side by side, and then perhaps
  /// a column of ones.
  void Observe(int64 call, const std::vector<CuSubMatrix<float>>& blocks, bool has_ones,
               float* gamma);
  /// Multiplies each row of op(A) by I - V'V.
  void Shrink(CuMatrixBase<float>* a, MatrixTransposeType t) const;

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
    return rank_ > 0 && kernels::Refreshes(call, options_.update_period, eager_calls_);
  }
  /// H = X V', and J = H'X for a refresh, with X as in Observe.
  void Project(const std::vector<CuSubMatrix<float>>& blocks, bool has_ones,
               CuMatrix<float>* h) const;
  void Correlate(const std::vector<CuSubMatrix<float>>& blocks, bool has_ones,
                 const CuMatrix<float>& h) const;
  CuSubMatrix<float> Products() const { return basis_and_products_.RowRange(rank_, rank_); }
  /// `enabled` is as in Spectrum.
  kernels::Spectrum SpectrumView(const int32* enabled = nullptr) {
    return {spectrum_.Data(), rank_, dim_, options_.alpha, enabled};
  }
  void BeginRefresh(const CuMatrixBase<float>& x, const CuMatrixBase<float>& projection,
                    const CuVectorBase<float>& squares, const int32* enabled = nullptr);
  void FinishRefresh(const int32* enabled = nullptr);

  OnlinePreconditioner::Options options_;
  int32 eager_calls_;
  int32 dim_;
  int32 rank_;
  CuVector<double> spectrum_;
  CuMatrix<float> basis_and_products_;  ///< [V; J]
};

}  // namespace doppio::detail
