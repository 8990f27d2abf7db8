#include "doppio/nnet/online-preconditioner.h"

#include <optional>

#include "base/check.h"
#include "kernels/blocks.h"
#include "nnet/optim/fisher-estimate.h"
#include "nnet/optim/stored-estimate.h"

namespace doppio {
namespace detail {

/// It is made as if no recording were in progress, or each replay would start it anew.
struct EstimateOnDevice {
  using Call = kernels::PreconditionerCall;

  static std::unique_ptr<EstimateOnDevice> From(const OnlinePreconditioner::Options& options,
                                                const StoredEstimate* stored) {
    const Recording::Pause pause;
    auto made = std::make_unique<EstimateOnDevice>();
    made->call = std::vector<Call>{{stored != nullptr ? stored->calls : 0}};
    made->has_begun = stored != nullptr && stored->calls > 0;
    if (made->has_begun) {
      made->estimate.emplace(options, stored->dim).Resume(stored->state, stored->basis);
    }
    return made;
  }

  FisherEstimate& EstimateFor(const OnlinePreconditioner::Options& options, int32 dim) {
    if (estimate) return *estimate;
    const Recording::Pause pause;
    FisherEstimate fresh(options, dim);
    fresh.Prepare(0);
    return estimate.emplace(std::move(fresh));
  }

  /// Waits for the last call.
  Call LastCall() const {
    std::vector<Call> here;
    call.CopyToVec(&here);
    return here[0];
  }

  CuArray<Call> call;
  std::optional<FisherEstimate> estimate;
  bool has_begun = false;  ///< whether the host knows that there has been a good batch
};

}  // namespace detail

OnlinePreconditioner::OnlinePreconditioner(const Options& options) : options_(options) {
  detail::CheckOptions(options);
}

OnlinePreconditioner::OnlinePreconditioner(OnlinePreconditioner&& other) noexcept = default;
OnlinePreconditioner& OnlinePreconditioner::operator=(OnlinePreconditioner&& other) noexcept =
    default;
OnlinePreconditioner::~OnlinePreconditioner() = default;

float OnlinePreconditioner::Precondition(CuMatrixBase<float>* x) {
  detail::CheckMayWait(detail::Device{});
  CuScalar<float> gamma(kUndefined);
  Queue(x, &gamma, /*waits=*/true);
  return gamma.Value();
}

void OnlinePreconditioner::Precondition(CuMatrixBase<float>* x, CuScalar<float>* gamma) {
  Queue(x, gamma, /*waits=*/false);
}

void OnlinePreconditioner::Queue(CuMatrixBase<float>* x, CuScalar<float>* gamma, bool waits) {
  namespace kernels = detail::kernels;
  using Call = kernels::PreconditionerCall;
  constexpr detail::Shape kOneBlock{1, 1};
  const detail::Device space("Precondition");
  if (x->NumRows() == 0) return gamma->Set(1);
  if (on_device_ == nullptr) on_device_ = detail::EstimateOnDevice::From(options_, stored_.get());
  stored_.reset();
  detail::EstimateOnDevice& own = *on_device_;
  if (own.estimate && x->NumCols() != own.estimate->Dim()) {
    detail::Fail("Precondition: x has {} columns but earlier ones had {}", x->NumCols(),
                 own.estimate->Dim());
  }
  Call* call = own.call.Data();
  CuVector<float> squares(x->NumRows(), kUndefined);
  squares.AddDiagMat2(1, *x, kNoTrans, 0);
  kernels::ForEachBlock(
      space, kernels::OpenCall{x->View(), squares.Data(), options_.update_period, call}, kOneBlock);

  Call most{.batch = Call::kNotFinite, .is_first = !own.has_begun, .refreshes = 1};
  if (waits || (!own.has_begun && detail::Recording::Current() == nullptr)) {
    most = own.LastCall();
    own.has_begun = most.good_batches > 0;
    if (waits && most.batch == Call::kTooLarge) {
      detail::Fail<DivergenceError>(
          "Precondition: x is too large: the sum of its squares is over {:g}", Call::kMostSquares);
    }
    if (most.batch != Call::kGood) return gamma->Set(most.batch == Call::kTooLarge ? NAN : 1);
  }
  own.EstimateFor(options_, x->NumCols()).ApplyAsDecided(call, most, x, squares);
  squares.AddDiagMat2(1, *x, kNoTrans, 0);
  CuScalar<float> factor(kUndefined);
  kernels::ForEachBlock(
      space, kernels::CloseCall{squares.View(), call, factor.Data(), gamma->Data()}, kOneBlock);
  x->Scale(factor);
}

detail::StoredEstimate OnlinePreconditioner::Store() const {
  if (stored_ != nullptr) return *stored_;
  if (on_device_ == nullptr || !on_device_->estimate) return {};
  const detail::FisherEstimate& estimate = *on_device_->estimate;
  const int64 calls = on_device_->LastCall().good_batches;
  if (calls == 0) return {};
  return {calls, estimate.Dim(), estimate.StateAt(calls), Matrix<float>(estimate.Basis())};
}

OnlinePreconditioner::State OnlinePreconditioner::GetState() const {
  detail::CheckMayWait(detail::Device{});
  if (stored_ != nullptr) return stored_->state;
  if (on_device_ == nullptr || !on_device_->estimate) return {};
  const int64 calls = on_device_->LastCall().good_batches;
  return calls == 0 ? State{} : on_device_->estimate.value().StateAt(calls);
}

void OnlinePreconditioner::Write(std::ostream& out, bool binary) const {
  detail::CheckMayWait(detail::Device{});
  Store().Write(out, binary, options_);
}

void OnlinePreconditioner::Read(std::istream& in, bool binary) {
  detail::CheckMayWait(detail::Device{});
  Options options;
  auto stored = std::make_unique<detail::StoredEstimate>();
  detail::WithLocation("reading an OnlinePreconditioner",
                       [&] { stored->Read(in, binary, &options); });
  options_ = options;
  stored_ = std::move(stored);
  on_device_.reset();
}

}  // namespace doppio
