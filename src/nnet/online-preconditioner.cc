#include "doppio/nnet/online-preconditioner.h"

#include <algorithm>
#include <cmath>

#include "doppio/base/check.h"
#include "doppio/kernels/ops/training.h"
#include "doppio/runtime/threads.h"

namespace doppio {

OnlinePreconditioner::OnlinePreconditioner(const Options& options) : options_(options) {
  constexpr int32 kMaxRank = 4096;
  using detail::Fail;
  if (options.rank < 1 || options.rank > kMaxRank) {
    Fail("a preconditioner's rank is {} but must be from 1 to {}", options.rank, kMaxRank);
  }
  if (options.update_period < 1)
    Fail("update-period is {} but must be positive", options.update_period);
  if (!(options.num_samples_history > 0)) {
    Fail("num-samples-history is {} but must be positive", options.num_samples_history);
  }
  if (!std::isfinite(options.alpha) || options.alpha < 0) {
    Fail("alpha is {} but must be finite and not negative", options.alpha);
  }
}

float OnlinePreconditioner::Precondition(CuMatrixBase<float>* x) {
  if (x->NumRows() == 0) return 1;
  const CuMatrix<float> squares(2, x->NumRows(), kUndefined);
  PreconditionUnscaled(x, squares);
  const float gamma = detail::ops::RestoringScale(squares.Row(0).Sum(), squares.Row(1).Sum());
  x->Scale(gamma);
  return gamma;
}

void OnlinePreconditioner::PreconditionUnscaled(CuMatrixBase<float>* x,
                                                const CuMatrixBase<float>& squares) {
  constexpr int64 kRefreshesWithoutPause = 10;
  if (x->NumRows() == 0) return;
  squares.Row(0).AddDiagMat2(1, *x, kNoTrans, 0);
  if (spectrum_.dim == 0) Initialize(*x, squares);
  DOPPIO_CHECK(x->NumCols() == spectrum_.dim, "x has {} columns but earlier ones had {}",
               x->NumCols(), spectrum_.dim);
  if (Rank() > 0) {
    FinishRefresh();
    const CuMatrix<float> projection = Project(*x);
    if (refreshes_ < kRefreshesWithoutPause || ++calls_since_refresh_ >= options_.update_period) {
      StartRefresh(*x, projection, squares);
      ++refreshes_;
      calls_since_refresh_ = 0;
    }
    x->AddMatMat(-1, projection, kNoTrans, Basis(), kNoTrans, 1);
  }
  squares.Row(1).AddDiagMat2(1, *x, kNoTrans, 0);
}

OnlinePreconditioner::State OnlinePreconditioner::GetState() {
  FinishRefresh();
  return {refreshes_, spectrum_.rho, spectrum_.d};
}

void OnlinePreconditioner::Initialize(const CuMatrixBase<float>& x,
                                      const CuMatrixBase<float>& squares) {
  const int32 rank = std::min(options_.rank, x.NumCols() - 1);
  if (rank > 0) basis_and_products_.Resize(2 * rank, x.NumCols(), kUndefined);
  spectrum_ = detail::InitialSpectrum(rank, x.NumCols(), options_.alpha);
  if (rank == 0) return;
  Basis().CopyFromMat(detail::InitialBasis(spectrum_));
  for (int i = 0; i < 3; ++i) {
    StartRefresh(x, Project(x), squares);
    FinishRefresh();
  }
}

CuMatrix<float> OnlinePreconditioner::Project(const CuMatrixBase<float>& x) const {
  CuMatrix<float> projection(x.NumRows(), Rank(), kUndefined);
  projection.AddMatMat(1, x, kNoTrans, Basis(), kTrans, 0);
  return projection;
}

void OnlinePreconditioner::StartRefresh(const CuMatrixBase<float>& x,
                                        const CuMatrixBase<float>& projection,
                                        const CuMatrixBase<float>& squares) {
  const int32 rank = Rank();
  CuSubMatrix<float> products = basis_and_products_.RowRange(rank, rank);
  products.AddMatMat(1, projection, kTrans, x, kNoTrans, 0);
  CuMatrix<float> stats(2 * rank + 1, rank, kUndefined, kStrideEqualNumCols);
  stats.RowRange(0, 2 * rank).AddMatMat(1, basis_and_products_, kNoTrans, products, kTrans, 0);
  // The sum goes to every element of the last row, so that none is copied unwritten.
  stats.Row(2 * rank).AddColSumMat(1, CuSubMatrix<float>(squares.Data(), rank, x.NumRows(), 0), 0);
  Matrix<float> host_stats(stats.NumRows(), rank, kUndefined, kStrideEqualNumCols);
  host_stats.CopyFromMat(stats);

  const int32 n = x.NumRows();
  const double eta = std::min(-std::expm1(-n / double{options_.num_samples_history}), 0.9);
  // With a GPU the other cores are idle, so one solves a large eigenproblem while this thread goes
  // on queuing work. A small one takes less time than starting a thread.
  const bool beside = detail::OnGpu(detail::Device{}) && NumThreads() > 1 && rank > 24;
  refresh_ = std::async(beside ? std::launch::async : std::launch::deferred,
                        [spectrum = spectrum_, stats = std::move(host_stats), n, eta] {
                          return detail::RefreshSpectrum(spectrum, stats, n, eta);
                        });
}

void OnlinePreconditioner::FinishRefresh() {
  if (!refresh_.valid()) return;
  detail::Refresh refresh = refresh_.get();
  CuMatrix<float> next(2 * Rank(), spectrum_.dim, kUndefined);
  next.RowRange(0, Rank()).AddMatMat(1, CuMatrix<float>(refresh.mixture), kNoTrans,
                                     basis_and_products_, kNoTrans, 0);
  basis_and_products_ = std::move(next);
  spectrum_ = std::move(refresh.spectrum);
  if (!refresh.suspect) return;

  CuMatrix<float> gram(Rank(), Rank(), kUndefined);
  gram.AddMatMat(1, Basis(), kNoTrans, Basis(), kTrans, 0);
  if (detail::IsOrthonormal(spectrum_, Matrix<float>(gram))) return;
  Matrix<float> basis(Basis());
  detail::Orthonormalize(spectrum_, &basis);
  Basis().CopyFromMat(basis);
}

}  // namespace doppio
