#include "doppio/nnet/online-preconditioner.h"

#include "doppio/base/check.h"
#include "doppio/kernels/training/step-size.h"
#include "doppio/nnet/fisher-estimate.h"

namespace doppio {

OnlinePreconditioner::OnlinePreconditioner(const Options& options) : options_(options) {
  detail::CheckOptions(options);
}

OnlinePreconditioner::OnlinePreconditioner(OnlinePreconditioner&& other) noexcept = default;
OnlinePreconditioner& OnlinePreconditioner::operator=(OnlinePreconditioner&& other) noexcept =
    default;
OnlinePreconditioner::~OnlinePreconditioner() = default;

float OnlinePreconditioner::Precondition(CuMatrixBase<float>* x) {
  detail::CheckMayWait(detail::Device{});
  if (x->NumRows() == 0 || x->NumCols() == 0) return 1;
  if (estimate_ == nullptr) {
    estimate_ = std::make_unique<detail::FisherEstimate>(options_, x->NumCols());
    estimate_->Prepare(calls_ = 0);
  }
  DOPPIO_CHECK(x->NumCols() == estimate_->Dim(), "x has {} columns but earlier ones had {}",
               x->NumCols(), estimate_->Dim());
  const CuMatrix<float> squares(2, x->NumRows(), kUndefined);
  estimate_->Apply(calls_, x, squares);
  const float gamma = detail::kernels::RestoringScale(squares.Row(0).Sum(), squares.Row(1).Sum());
  x->Scale(gamma);
  estimate_->Prepare(++calls_);
  return gamma;
}

OnlinePreconditioner::State OnlinePreconditioner::GetState() const {
  return estimate_ == nullptr ? State{} : estimate_->StateAt(calls_);
}

}  // namespace doppio
