#include "doppio/nnet/online-preconditioner.h"

#include "base/check.h"
#include "kernels/training/step-size.h"
#include "matrix/totals.h"
#include "nnet/optim/fisher-estimate.h"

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
  DOPPIO_CHECK(estimate_ == nullptr || x->NumCols() == estimate_->Dim(),
               "x has {} columns but earlier ones had {}", x->NumCols(), estimate_->Dim());
  constexpr float kMostSquares = 1e19F;  // A refresh squares this sum again, in float.
  const float before = TraceMatMat(*x, *x, kTrans);
  if (!(before <= kMostSquares)) {
    if (!std::isfinite(detail::Totals<float, detail::Device>(__func__).Norm(x->View(), INFINITY)))
      return 1;
    detail::Fail<DivergenceError>(
        "Precondition: x is too large: the sum of its squares is over {:g}", kMostSquares);
  }
  if (estimate_ == nullptr) {
    estimate_ = std::make_unique<detail::FisherEstimate>(options_, x->NumCols());
    estimate_->Prepare(calls_ = 0);
  }
  const CuMatrix<float> squares(2, x->NumRows(), kUndefined);
  estimate_->Apply(calls_, x, squares);
  const float gamma = detail::kernels::RestoringScale(before, squares.Row(1).Sum());
  x->Scale(gamma);
  estimate_->Prepare(++calls_);
  return gamma;
}

OnlinePreconditioner::State OnlinePreconditioner::GetState() const {
  return estimate_ == nullptr ? State{} : estimate_->StateAt(calls_);
}

}  // namespace doppio
