#include "nnet/optim/fisher-estimate.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "kernels/blocks.h"
#include "kernels/gemm.h"

namespace doppio::detail {
namespace {

using kernels::Spectrum;

constexpr Shape kOneBlock{1, 1};

/// The first minibatch makes the estimate that it is then multiplied by, in so many refreshes.
constexpr int32 kWarmUps = 3;

/// A op(B), never in TF32: the basis stays orthonormal only if these are accurate.
CuMatrix<float> ExactProduct(const CuMatrixBase<float>& a, const CuMatrixBase<float>& b,
                             MatrixTransposeType t) {
  CuMatrix<float> c(a.NumRows(), t == kTrans ? b.NumRows() : b.NumCols(), kUndefined);
  kernels::Gemm(Device{}, kernels::Product<float>{1, a.View(), false, b.View(), t == kTrans, 0,
                                                  c.View(), /*full_precision=*/true});
  return c;
}

}  // namespace

void CheckOptions(const OnlinePreconditioner::Options& options) {
  constexpr int32 kMaxRank = 4096;
  if (options.rank < 1 || options.rank > kMaxRank) {
    Fail("a preconditioner's rank is {} but must be from 1 to {}", options.rank, kMaxRank);
  }
  if (options.update_period < 1) {
    Fail("update-period is {} but must be positive", options.update_period);
  }
  if (!(options.num_samples_history > 0)) {
    Fail("num-samples-history is {} but must be positive", options.num_samples_history);
  }
  if (!std::isfinite(options.alpha) || options.alpha < 0) {
    Fail("alpha is {} but must be finite and not negative", options.alpha);
  }
}

FisherEstimate::FisherEstimate(const OnlinePreconditioner::Options& options, int32 dim)
    : options_(options),
      dim_(dim),
      rank_(std::min(options.rank, dim - 1)),
      spectrum_(Spectrum::kD + rank_),
      basis_and_products_(2 * rank_, rank_ > 0 ? dim : 0) {}

int32 FisherEstimate::KindOf(int64 call) const {
  return call == 0 ? 4 : (Refreshes(call - 1) ? 2 : 0) + (Refreshes(call) ? 1 : 0);
}

void FisherEstimate::Prepare(int64 call) {
  if (call == 0 && rank_ > 0) {
    kernels::ForEachBlock(Device{}, kernels::StartEstimate{SpectrumView(), Basis().View()},
                          kOneBlock);
  }
  if (Refreshes(call - 1)) FinishRefresh();
}

void FisherEstimate::Apply(int64 call, CuMatrixBase<float>* x, const CuMatrixBase<float>& squares) {
  squares.Row(0).AddDiagMat2(1, *x, kNoTrans, 0);
  if (rank_ > 0) {
    CuMatrix<float> projection(x->NumRows(), rank_, kUndefined);
    for (int32 warm_ups = call == 0 ? kWarmUps : 0;; --warm_ups) {
      projection.AddMatMat(1, *x, kNoTrans, Basis(), kTrans, 0);
      if (!Refreshes(call)) break;
      BeginRefresh(*x, projection, squares.Row(0));
      if (warm_ups == 0) break;
      FinishRefresh();
    }
    x->AddMatMat(-1, projection, kNoTrans, Basis(), kNoTrans, 1);
  }
  squares.Row(1).AddDiagMat2(1, *x, kNoTrans, 0);
}

void FisherEstimate::ApplyAsDecided(const kernels::PreconditionerCall* call,
                                    const kernels::PreconditionerCall& most, CuMatrixBase<float>* x,
                                    const CuVectorBase<float>& squares) {
  if (rank_ == 0) return;
  CuMatrix<float> projection(x->NumRows(), rank_, kUndefined);
  for (int32 i = 0; most.is_first != 0 && i < kWarmUps; ++i) {
    projection.AddMatMat(1, *x, kNoTrans, Basis(), kTrans, 0);
    BeginRefresh(*x, projection, squares, &call->is_first);
    FinishRefresh(&call->is_first);
  }
  projection.AddMatMat(1, *x, kNoTrans, Basis(), kTrans, 0);
  if (most.batch != kernels::PreconditionerCall::kGood) {
    kernels::ForEachBlock(Device{}, kernels::ClearIfBad{call, projection.View()}, kOneBlock);
  }
  if (most.refreshes != 0) BeginRefresh(*x, projection, squares, &call->refreshes);
  x->AddMatMat(-1, projection, kNoTrans, Basis(), kNoTrans, 1);
  if (most.refreshes != 0) FinishRefresh(&call->refreshes);
}

void FisherEstimate::BeginRefresh(const CuMatrixBase<float>& x,
                                  const CuMatrixBase<float>& projection,
                                  const CuVectorBase<float>& squares, const int32* enabled) {
  Products().AddMatMat(1, projection, kTrans, x, kNoTrans, 0);
  kernels::ForEachBlock(Device{}, kernels::NoteMinibatch{squares.View(), SpectrumView(enabled)},
                        kOneBlock);
}

void FisherEstimate::FinishRefresh(const int32* enabled) {
  const Spectrum spectrum = SpectrumView(enabled);
  const CuMatrix<float> products = ExactProduct(basis_and_products_, Products(), kTrans);
  const CuMatrix<float> mixture(rank_, 2 * rank_, kUndefined);
  kernels::ForEachBlock(Device{},
                        kernels::RefreshSpectrum{spectrum, options_.num_samples_history,
                                                 products.View(), mixture.View()},
                        kOneBlock);
  if (const CuMatrix<float> basis = ExactProduct(mixture, basis_and_products_, kNoTrans);
      enabled == nullptr) {
    Basis().CopyFromMat(basis);
  } else {
    kernels::ForEachBlock(Device{}, kernels::CopyIfEnabled{enabled, basis.View(), Basis().View()},
                          basis.View().shape);
  }
  const CuMatrix<float> gram = ExactProduct(Basis(), Basis(), kTrans);
  kernels::ForEachBlock(Device{}, kernels::RepairBasis{spectrum, gram.View(), Basis().View()},
                        kOneBlock);
}

OnlinePreconditioner::State FisherEstimate::StateAt(int64 call) const {
  const Vector<double> spectrum(spectrum_);
  if (!std::isfinite(spectrum.Sum())) {
    Fail<DivergenceError>("the data of a preconditioner are not finite, or are too large");
  }
  const double* d = spectrum.Data() + Spectrum::kD;
  const int64 refreshes = rank_ == 0 ? 0 : kernels::RefreshesBefore(call, options_.update_period);
  return {refreshes, spectrum(Spectrum::kRho), {d, d + rank_}};
}

void FisherEstimate::Resume(const OnlinePreconditioner::State& state,
                            const MatrixBase<float>& basis) {
  Vector<double> spectrum(spectrum_.Dim());
  spectrum(Spectrum::kRho) = state.rho;
  std::ranges::copy(state.d, spectrum.Data() + Spectrum::kD);
  spectrum_.CopyFromVec(spectrum);
  Basis().CopyFromMat(basis);
}

void FisherEstimate::Write(std::ostream& out) const {
  Vector<double>(spectrum_).Write(out, /*binary=*/true);  // A CuVector would write floats.
  basis_and_products_.Write(out, /*binary=*/true);
}

// Into the memory that recordings know: the base classes read in place, and check the sizes.
void FisherEstimate::Read(std::istream& in) {
  spectrum_.CuVectorBase::Read(in, /*binary=*/true);
  basis_and_products_.CuMatrixBase::Read(in, /*binary=*/true);
}

}  // namespace doppio::detail
