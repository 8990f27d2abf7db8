#include "nnet/components/affine-map.h"

#include <cmath>

#include "base/check.h"
#include "io/stream/input.h"
#include "nnet/components/checks.h"

namespace doppio::detail {

void CheckWeightsSize(int64 inputs, int64 outputs) {
  CheckedInt("input-dim", inputs);
  CheckedInt("output-dim", outputs);
  CheckedInt("the number of weights", inputs * outputs, 1, kMaxWeights);
}

CuMatrix<float> DrawAffine(int32 inputs, int32 outputs, float weight_stddev, float bias_stddev,
                           float bias_mean) {
  CheckWeightsSize(inputs, outputs);
  CuMatrix<float> params(inputs + 1, outputs, kUndefined);
  params.SetRandn();
  params.RowRange(0, inputs).Scale(CheckedAmount("param-stddev", weight_stddev));
  params.Row(inputs).Scale(CheckedAmount("bias-stddev", bias_stddev));
  if (weight_stddev == 0) params.RowRange(0, inputs).SetZero();  // And not -0.
  if (bias_stddev == 0) params.Row(inputs).SetZero();
  params.Row(inputs).Add(bias_mean);
  return params;
}

CuMatrix<float> TakeAffine(ConfigLine* config, bool has_bias) {
  const auto given = ReadKaldiObject<Matrix<float>>(config->TakeFile("matrix"));
  const int32 inputs = given.NumCols() - (has_bias ? 1 : 0);
  CheckWeightsSize(inputs, given.NumRows());
  if (config->TakeInt("input-dim", inputs) != inputs ||
      config->TakeInt("output-dim", given.NumRows()) != given.NumRows()) {
    Fail("the matrix gives input-dim={} output-dim={}", inputs, given.NumRows());
  }
  CuMatrix<float> params(inputs + 1, given.NumRows());
  params.RowRange(0, given.NumCols()).CopyFromMat(given, kTrans);
  return params;
}

CuMatrix<float> JoinAffine(const Matrix<float>& weights, const Vector<float>& bias,
                           bool may_lack_bias) {
  CheckWeightsSize(weights.NumCols(), weights.NumRows());
  if (bias.Dim() != weights.NumRows() && !(may_lack_bias && bias.Dim() == 0)) {
    Fail("there are {} biases for {} outputs", bias.Dim(), weights.NumRows());
  }
  CuMatrix<float> params(weights.NumCols() + 1, weights.NumRows());
  params.RowRange(0, weights.NumCols()).CopyFromMat(weights, kTrans);
  if (bias.Dim() > 0) params.Row(weights.NumCols()).CopyFromVec(bias);
  return params;
}

void AffineMap::SetParams(const CuMatrixBase<float>& params, bool has_bias) {
  CheckWeightsSize(params.NumRows() - 1, params.NumCols());
  inputs_ = params.NumRows() - 1;
  has_bias_ = has_bias;
  extended_.Resize(ExtendedDim(inputs_), params.NumCols());
  Params().CopyFromMat(params.RowRange(0, Params().NumRows()));
}

std::string AffineMap::Info() const {
  const auto rms = [](const CuMatrixBase<float>& a) {
    return a.FrobeniusNorm() / std::sqrt(static_cast<double>(a.View().shape.Size()));
  };
  return fmt::format("{}, linear-params-stddev={:g}, bias-params-stddev={:g}", Component::Info(),
                     rms(Weights()), rms(extended_.RowRange(inputs_, 1)));
}

void AffineMap::Propagate(const Activations& data) const {
  data.out.CopyRowsFromVec(Bias());
  data.out.AddMatMat(1, data.in, kNoTrans, Weights(), kNoTrans, 1);
}

void AffineMap::Backprop(const Activations& /*data*/, const CuMatrixBase<float>& out_deriv,
                         CuMatrixBase<float>* in_deriv) const {
  in_deriv->AddMatMat(1, out_deriv, kNoTrans, Weights(), kTrans, 0);
}

void AffineMap::Gradient(const Activations& data, const CuMatrixBase<float>& out_deriv,
                         CuMatrixBase<float>* gradient) const {
  gradient->RowRange(0, inputs_).AddMatMat(1, data.in, kTrans, out_deriv, kNoTrans, 0);
  if (has_bias_) gradient->Row(inputs_).AddRowSumMat(1, out_deriv, 0);
}

}  // namespace doppio::detail
