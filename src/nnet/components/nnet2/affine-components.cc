#include "nnet/components/nnet2/affine-components.h"

#include <cmath>

#include "base/check.h"
#include "nnet/components/checks.h"
#include "nnet/optim/fisher-estimate.h"

namespace doppio::detail {
namespace {

CuMatrix<float> DrawParams(ConfigLine* config) {
  const int32 inputs = config->TakeInt("input-dim");
  const int32 outputs = config->TakeInt("output-dim");
  const float unit = 1 / std::sqrt(static_cast<float>(inputs));
  const float weight_stddev = config->TakeFloat("param-stddev", unit);
  return DrawAffine(inputs, outputs, weight_stddev, config->TakeFloat("bias-stddev", 1));
}

CuMatrix<float> ReadParams(FieldReader* in) {
  const auto weights = in->Field<Matrix<float>>("<LinearParams>");
  return JoinAffine(weights, in->Field<Vector<float>>("<BiasParams>"));
}

}  // namespace

FixedAffineComponent::FixedAffineComponent(ConfigLine* config)
    : FixedAffineComponent(TakeAffine(config)) {}

FixedAffineComponent::FixedAffineComponent(FieldReader* in)
    : FixedAffineComponent(ReadParams(in)) {}

void FixedAffineComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<LinearParams>", Matrix<float>(Weights(), kTrans));
  WriteField(out, binary, "<BiasParams>", Bias());
}

TrainableComponent::TrainableComponent(const CuMatrixBase<float>& params, float rate)
    : FixedAffineComponent(params) {
  Update().learning_rate = rate;
}

TrainableComponent::TrainableComponent(ConfigLine* config) {
  Update().learning_rate =
      CheckedAmount("learning-rate", config->TakeFloat("learning-rate", 0.001F));
  SetParams(config->Has("matrix") ? TakeAffine(config) : DrawParams(config));
}

TrainableComponent::TrainableComponent(FieldReader* in) {
  Update().learning_rate = in->Field<float>("<LearningRate>");
  SetParams(ReadParams(in));
  if (in->Accept("<AvgInput>")) {
    in->Value<Vector<float>>();
    in->Field<float>("<AvgInputCount>");
  }
}

std::string TrainableComponent::Info() const {
  return fmt::format("{}, learning-rate={:g}", FixedAffineComponent::Info(),
                     Update().learning_rate);
}

void TrainableComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<LearningRate>", Update().learning_rate);
  FixedAffineComponent::WriteFields(out, binary);
}

AffineComponent::AffineComponent(FieldReader* in)
    : TrainableComponent(in), is_gradient_(in->FieldOr("<IsGradient>", false)) {}

void AffineComponent::WriteFields(std::ostream& out, bool binary) const {
  TrainableComponent::WriteFields(out, binary);
  WriteField(out, binary, "<IsGradient>", is_gradient_);
}

AffineComponentPreconditioned::AffineComponentPreconditioned(ConfigLine* config)
    : TrainableComponent(config),
      alpha_(CheckedAmount("alpha", config->TakeFloat("alpha", 0.1F))),
      max_change_(CheckedAmount("max-change", config->TakeFloat("max-change", 0))) {}

AffineComponentPreconditioned::AffineComponentPreconditioned(FieldReader* in)
    : TrainableComponent(in),
      alpha_(in->Field<float>("<Alpha>")),
      max_change_(in->FieldOr("<MaxChange>", 0.0F)) {}

std::string AffineComponentPreconditioned::Info() const {
  return fmt::format("{}, alpha={:g}, max-change={:g}", TrainableComponent::Info(), alpha_,
                     max_change_);
}

void AffineComponentPreconditioned::WriteFields(std::ostream& out, bool binary) const {
  TrainableComponent::WriteFields(out, binary);
  WriteField(out, binary, "<Alpha>", alpha_);
  WriteField(out, binary, "<MaxChange>", max_change_);
}

UpdateRule AffineComponentPreconditioned::NewRule() const {
  return {std::make_unique<MinibatchPreconditioner>(alpha_),
          std::make_unique<MinibatchPreconditioner>(alpha_), max_change_, 0};
}

AffineComponentPreconditionedOnline::AffineComponentPreconditionedOnline(ConfigLine* config)
    : TrainableComponent(config),
      rank_in_(config->TakeInt("rank-in", 30)),
      rank_out_(config->TakeInt("rank-out", 80)),
      update_period_(config->TakeInt("update-period", 1)),
      num_samples_history_(config->TakeFloat("num-samples-history", 2000)),
      alpha_(config->TakeFloat("alpha", 4)),
      max_change_per_sample_(CheckedAmount("max-change-per-sample",
                                           config->TakeFloat("max-change-per-sample", 0.1F))) {
  for (const int32 rank : {rank_in_, rank_out_}) CheckOptions(OptionsFor(rank));
}

AffineComponentPreconditionedOnline::AffineComponentPreconditionedOnline(FieldReader* in)
    : TrainableComponent(in) {
  const bool one_rank = in->Accept("<Rank>");
  rank_in_ = one_rank ? in->Value<int32>() : in->Field<int32>("<RankIn>");
  rank_out_ = one_rank ? rank_in_ : in->Field<int32>("<RankOut>");
  update_period_ = in->FieldOr("<UpdatePeriod>", 1);
  num_samples_history_ = in->Field<float>("<NumSamplesHistory>");
  alpha_ = in->Field<float>("<Alpha>");
  max_change_per_sample_ = in->Field<float>("<MaxChangePerSample>");
  for (const int32 rank : {rank_in_, rank_out_}) CheckOptions(OptionsFor(rank));
}

std::string AffineComponentPreconditionedOnline::Info() const {
  return fmt::format(
      "{}, rank-in={}, rank-out={}, num_samples_history={:g}, update_period={}, alpha={:g}, "
      "max-change-per-sample={:g}",
      TrainableComponent::Info(), rank_in_, rank_out_, num_samples_history_, update_period_, alpha_,
      max_change_per_sample_);
}

void AffineComponentPreconditionedOnline::WriteFields(std::ostream& out, bool binary) const {
  TrainableComponent::WriteFields(out, binary);
  WriteField(out, binary, "<RankIn>", rank_in_);
  WriteField(out, binary, "<RankOut>", rank_out_);
  WriteField(out, binary, "<UpdatePeriod>", update_period_);
  WriteField(out, binary, "<NumSamplesHistory>", num_samples_history_);
  WriteField(out, binary, "<Alpha>", alpha_);
  WriteField(out, binary, "<MaxChangePerSample>", max_change_per_sample_);
}

UpdateRule AffineComponentPreconditionedOnline::NewRule() const {
  return {std::make_unique<FisherEstimate>(OptionsFor(rank_in_), InputDim() + 1),
          std::make_unique<FisherEstimate>(OptionsFor(rank_out_), OutputDim()), 0,
          max_change_per_sample_};
}

}  // namespace doppio::detail
