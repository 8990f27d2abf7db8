#include "nnet/components/affine-components.h"

#include <cmath>

#include "base/check.h"
#include "io/stream/input.h"
#include "nnet/components/config-line.h"
#include "nnet/optim/fisher-estimate.h"

namespace doppio::detail {
namespace {

void CheckSize(int64 input_dim, int64 output_dim) {
  CheckedInt("input-dim", input_dim);
  CheckedInt("output-dim", output_dim);
  CheckedInt("the number of weights", input_dim * output_dim, 1, kMaxWeights);
}

CuMatrix<float> TakeMatrix(ConfigLine* config) {
  const auto params = ReadKaldiObject<Matrix<float>>(config->TakeFile("matrix"));
  const int32 input_dim = params.NumCols() - 1;
  CheckSize(input_dim, params.NumRows());
  if (config->TakeInt("input-dim", input_dim) != input_dim ||
      config->TakeInt("output-dim", params.NumRows()) != params.NumRows()) {
    Fail("the matrix gives input-dim={} output-dim={}", input_dim, params.NumRows());
  }
  return CuMatrix<float>(params, kTrans);
}

CuMatrix<float> DrawParams(ConfigLine* config) {
  const int32 input_dim = config->TakeInt("input-dim");
  const int32 output_dim = config->TakeInt("output-dim");
  CheckSize(input_dim, output_dim);
  const float unit = 1 / std::sqrt(static_cast<float>(input_dim));
  const float weight_stddev =
      CheckedAmount("param-stddev", config->TakeFloat("param-stddev", unit));
  const float bias_stddev = CheckedAmount("bias-stddev", config->TakeFloat("bias-stddev", 1));
  CuMatrix<float> params(input_dim + 1, output_dim, kUndefined);
  params.SetRandn();
  params.RowRange(0, input_dim).Scale(weight_stddev);
  params.Row(input_dim).Scale(bias_stddev);
  return params;
}

CuMatrix<float> ReadParams(FieldReader* in) {
  const auto weights = in->Field<Matrix<float>>("<LinearParams>");
  const auto bias = in->Field<Vector<float>>("<BiasParams>");
  CheckSize(weights.NumCols(), weights.NumRows());
  if (bias.Dim() != weights.NumRows()) {
    Fail("there are {} biases for {} outputs", bias.Dim(), weights.NumRows());
  }
  CuMatrix<float> params(weights.NumCols() + 1, weights.NumRows(), kUndefined);
  params.RowRange(0, weights.NumCols()).CopyFromMat(weights, kTrans);
  params.Row(weights.NumCols()).CopyFromVec(bias);
  return params;
}

}  // namespace

FixedAffineComponent::FixedAffineComponent(ConfigLine* config)
    : FixedAffineComponent(TakeMatrix(config)) {}

FixedAffineComponent::FixedAffineComponent(FieldReader* in)
    : FixedAffineComponent(ReadParams(in)) {}

void FixedAffineComponent::SetParams(const CuMatrixBase<float>& params) {
  CheckSize(params.NumRows() - 1, params.NumCols());
  input_dim_ = params.NumRows() - 1;
  extended_.Resize(ExtendedDim(input_dim_), params.NumCols());
  Params().CopyFromMat(params);
}

std::string FixedAffineComponent::Info() const {
  const auto rms = [](const CuMatrixBase<float>& a) {
    return a.FrobeniusNorm() / std::sqrt(static_cast<double>(a.View().shape.Size()));
  };
  return fmt::format("{}, linear-params-stddev={:g}, bias-params-stddev={:g}", Component::Info(),
                     rms(Weights()), rms(extended_.RowRange(input_dim_, 1)));
}

void FixedAffineComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<LinearParams>", Matrix<float>(Weights(), kTrans));
  WriteField(out, binary, "<BiasParams>", extended_.Row(input_dim_));
}

void FixedAffineComponent::Propagate(const Activations& data) const {
  data.out.AddMatMat(1, data.in, kNoTrans, extended_, kNoTrans, 0);
}

void FixedAffineComponent::Backprop(const Activations& /*data*/,
                                    const CuMatrixBase<float>& out_deriv,
                                    CuMatrixBase<float>* in_deriv) const {
  in_deriv->AddMatMat(1, out_deriv, kNoTrans, Weights(), kTrans, 0);
}

TrainableComponent::TrainableComponent(const CuMatrixBase<float>& params, float rate)
    : FixedAffineComponent(params) {
  SetLearningRate(rate);
}

TrainableComponent::TrainableComponent(ConfigLine* config) {
  SetLearningRate(CheckedAmount("learning-rate", config->TakeFloat("learning-rate", 0.001F)));
  SetParams(config->Has("matrix") ? TakeMatrix(config) : DrawParams(config));
}

TrainableComponent::TrainableComponent(FieldReader* in) {
  SetLearningRate(in->Field<float>("<LearningRate>"));
  SetParams(ReadParams(in));
  if (in->Accept("<AvgInput>")) {
    in->Value<Vector<float>>();
    in->Field<float>("<AvgInputCount>");
  }
}

std::string TrainableComponent::Info() const {
  return fmt::format("{}, learning-rate={:g}", FixedAffineComponent::Info(), learning_rate_);
}

void TrainableComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<LearningRate>", learning_rate_);
  FixedAffineComponent::WriteFields(out, binary);
}

void TrainableComponent::SetLearningRate(float rate) {
  learning_rate_ = rate;
  device_rate_.Set(rate);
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
