#include "nnet/optim/fisher-estimate.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "kernels/blocks.h"
#include "kernels/gemm.h"
#include "kernels/training/updates.h"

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

FisherEstimate::FisherEstimate(const OnlinePreconditioner::Options& options, int32 dim,
                               NnetFormat format)
    : options_(options),
      eager_calls_(kernels::kEagerCalls + (format == NnetFormat::kNnet3 ? 1 : 0)),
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

void FisherEstimate::Observe(int64 call, const std::vector<CuSubMatrix<float>>& blocks,
                             bool has_ones, float* gamma) {
  if (rank_ == 0) return;
  const int32 rows = blocks[0].NumRows();
  CuVector<float> squares(std::ssize(blocks) * rows, kUndefined), projected(rank_, kUndefined);
  for (int32 first = 0; const CuSubMatrix<float>& block : blocks) {
    squares.Range(std::exchange(first, first + rows), rows).AddDiagMat2(1, block, kNoTrans, 0);
  }
  CuMatrix<float> projection(rows, rank_, kUndefined);
  for (int32 warm_ups = call > 0 ? 0 : rows <= rank_ ? 1 : kWarmUps;; --warm_ups) {
    Project(blocks, has_ones, &projection);
    projected.AddDiagMat2(1, projection, kTrans, 0);
    kernels::ForEachBlock(
        Device{},
        kernels::FindGamma{squares.View(), rows, has_ones, projected.Data(), SpectrumView(), gamma},
        kOneBlock);
    if (Refreshes(call)) Correlate(blocks, has_ones, projection);
    if (warm_ups == 0) return;
    FinishRefresh();
  }
}

void FisherEstimate::Project(const std::vector<CuSubMatrix<float>>& blocks, bool has_ones,
                             CuMatrix<float>* h) const {
  if (has_ones) {
    CuVector<float> last(rank_, kUndefined);
    last.CopyColFromMat(Basis(), dim_ - 1);
    h->CopyRowsFromVec(last);
  }
  for (int32 col = 0; const CuSubMatrix<float>& block : blocks) {
    h->AddMatMat(1, block, kNoTrans, Basis().ColRange(col, block.NumCols()), kTrans,
                 has_ones || col > 0 ? 1 : 0);
    col += block.NumCols();
  }
}

void FisherEstimate::Correlate(const std::vector<CuSubMatrix<float>>& blocks, bool has_ones,
                               const CuMatrix<float>& h) const {
  for (int32 col = 0; const CuSubMatrix<float>& block : blocks) {
    Products().ColRange(col, block.NumCols()).AddMatMat(1, h, kTrans, block, kNoTrans, 0);
    col += block.NumCols();
  }
  if (!has_ones) return;
  CuVector<float> sums(rank_, kUndefined);
  sums.AddRowSumMat(1, h, 0);
  Products().CopyColFromVec(sums, dim_ - 1);
}

void FisherEstimate::Shrink(CuMatrixBase<float>* a, MatrixTransposeType t) const {
  if (rank_ == 0) return;
  // Most of A may cancel here, so TF32 would not do.
  const bool by_rows = t == kNoTrans;
  const CuMatrix<float> h =
      by_rows ? ExactProduct(*a, Basis(), kTrans) : ExactProduct(Basis(), *a, kNoTrans);
  kernels::Gemm(Device{}, kernels::Product<float>{-1, by_rows ? h.View() : Basis().View(), !by_rows,
                                                  by_rows ? Basis().View() : h.View(), false, 1,
                                                  a->View(), /*full_precision=*/true});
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
