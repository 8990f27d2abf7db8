#include "doppio/nnet/affine-components.h"

#include <cmath>

#include "doppio/base/check.h"
#include "doppio/io/files.h"
#include "doppio/kernels/engines.h"
#include "doppio/kernels/ops/training.h"
#include "doppio/nnet/config-line.h"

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

}  // namespace

FixedAffineComponent::FixedAffineComponent(ConfigLine* config) : params_(TakeMatrix(config)) {}

FixedAffineComponent::FixedAffineComponent(std::istream& in, bool binary) {
  ReadParams(in, binary);
}

void FixedAffineComponent::ReadParams(std::istream& in, bool binary) {
  const auto weights = ReadField<Matrix<float>>(in, binary, "<LinearParams>");
  const auto bias = ReadField<CuVector<float>>(in, binary, "<BiasParams>");
  CheckSize(weights.NumCols(), weights.NumRows());
  if (bias.Dim() != weights.NumRows()) {
    Fail("there are {} biases for {} outputs", bias.Dim(), weights.NumRows());
  }
  params_.Resize(weights.NumCols() + 1, weights.NumRows(), kUndefined);
  Weights().CopyFromMat(weights, kTrans);
  Bias().CopyFromVec(bias);
}

void FixedAffineComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<LinearParams>", Matrix<float>(Weights(), kTrans));
  WriteField(out, binary, "<BiasParams>", Bias());
}

void FixedAffineComponent::Propagate(const Activations& data) const {
  data.out.CopyRowsFromVec(Bias());
  data.out.AddMatMat(1, data.in, kNoTrans, Weights(), kNoTrans, 1);
}

void FixedAffineComponent::Backprop(const Activations& /*data*/,
                                    const CuMatrixBase<float>& out_deriv,
                                    CuMatrixBase<float>* in_deriv) const {
  in_deriv->AddMatMat(1, out_deriv, kNoTrans, Weights(), kTrans, 0);
}

TrainableComponent::TrainableComponent(ConfigLine* config)
    : learning_rate_(CheckedAmount("learning-rate", config->TakeFloat("learning-rate", 0.001F))) {
  params_ = config->Has("matrix") ? TakeMatrix(config) : DrawParams(config);
}

TrainableComponent::TrainableComponent(std::istream& in, bool binary)
    : learning_rate_(ReadField<float>(in, binary, "<LearningRate>")) {
  ReadParams(in, binary);
}

void TrainableComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<LearningRate>", learning_rate_);
  FixedAffineComponent::WriteFields(out, binary);
}

void TrainableComponent::Update(const CuMatrixBase<float>& in, CuMatrixBase<float>* out_deriv) {
  CuMatrix<float> a(in.NumRows(), in.NumCols() + 1, kUndefined);
  a.ColRange(0, in.NumCols()).CopyFromMat(in);
  a.ColRange(in.NumCols(), 1).Set(1);
  const float factor = Precondition(&a, out_deriv, learning_rate_);
  params_.AddMatMat(factor, a, kTrans, *out_deriv, kNoTrans, 1);
}

AffineComponent::AffineComponent(std::istream& in, bool binary)
    : TrainableComponent(in, binary), is_gradient_(ReadField<bool>(in, binary, "<IsGradient>")) {}

void AffineComponent::WriteFields(std::ostream& out, bool binary) const {
  TrainableComponent::WriteFields(out, binary);
  WriteField(out, binary, "<IsGradient>", is_gradient_);
}

AffineComponentPreconditionedOnline::AffineComponentPreconditionedOnline(ConfigLine* config)
    : TrainableComponent(config),
      rank_in_(config->TakeInt("rank-in", 30)),
      rank_out_(config->TakeInt("rank-out", 80)),
      update_period_(config->TakeInt("update-period", 1)),
      num_samples_history_(config->TakeFloat("num-samples-history", 2000)),
      alpha_(config->TakeFloat("alpha", 4)),
      max_change_per_sample_(
          CheckedAmount("max-change-per-sample", config->TakeFloat("max-change-per-sample", 0.1F))),
      input_side_(OptionsFor(rank_in_)),
      output_side_(OptionsFor(rank_out_)) {}

AffineComponentPreconditionedOnline::AffineComponentPreconditionedOnline(std::istream& in,
                                                                         bool binary)
    : TrainableComponent(in, binary),
      rank_in_(ReadField<int32>(in, binary, "<RankIn>")),
      rank_out_(ReadField<int32>(in, binary, "<RankOut>")),
      update_period_(ReadField<int32>(in, binary, "<UpdatePeriod>")),
      num_samples_history_(ReadField<float>(in, binary, "<NumSamplesHistory>")),
      alpha_(ReadField<float>(in, binary, "<Alpha>")),
      max_change_per_sample_(ReadField<float>(in, binary, "<MaxChangePerSample>")),
      input_side_(OptionsFor(rank_in_)),
      output_side_(OptionsFor(rank_out_)) {}

void AffineComponentPreconditionedOnline::WriteFields(std::ostream& out, bool binary) const {
  TrainableComponent::WriteFields(out, binary);
  WriteField(out, binary, "<RankIn>", rank_in_);
  WriteField(out, binary, "<RankOut>", rank_out_);
  WriteField(out, binary, "<UpdatePeriod>", update_period_);
  WriteField(out, binary, "<NumSamplesHistory>", num_samples_history_);
  WriteField(out, binary, "<Alpha>", alpha_);
  WriteField(out, binary, "<MaxChangePerSample>", max_change_per_sample_);
}

void AffineComponentPreconditionedOnline::RestartPreconditioning() {
  input_side_ = OnlinePreconditioner(OptionsFor(rank_in_));
  output_side_ = OnlinePreconditioner(OptionsFor(rank_out_));
}

float AffineComponentPreconditionedOnline::Precondition(CuMatrixBase<float>* a,
                                                        CuMatrixBase<float>* g, float rate) {
  const int32 n = a->NumRows();
  CuMatrix<float> squares(4, n, kUndefined);
  input_side_.PreconditionUnscaled(a, squares.RowRange(0, 2));
  output_side_.PreconditionUnscaled(g, squares.RowRange(2, 2));
  // The step size stays on the device and is folded into A, so the host never waits for it.
  CuVector<float> step(n, kUndefined);
  kernels::MapRows(Device{},
                   ops::StepSize<float>{rate, max_change_per_sample_ * static_cast<float>(n)},
                   step.View(), squares.Row(0).View(), squares.Row(1).View(), squares.Row(2).View(),
                   squares.Row(3).View());
  a->MulRowsVec(step);
  return 1;
}

}  // namespace doppio::detail
