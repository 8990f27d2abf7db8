/// What the components of both formats that compute y = W x + b have in common.
#pragma once

#include "doppio/nnet/component.h"

namespace doppio::detail {

/// The width of an affine component's input with a column of ones after it, and then zeros up to a
/// multiple of 16 bytes, which the fastest products need.
constexpr int32 ExtendedDim(int32 dim) { return static_cast<int32>(RoundUp(dim + 1, 4)); }

/// Throws unless W may have that size.
void CheckWeightsSize(int64 inputs, int64 outputs);

/// Draws the transpose of [W b].
CuMatrix<float> DrawAffine(int32 inputs, int32 outputs, float weight_stddev, float bias_stddev,
                           float bias_mean = 0);

/// The transpose of [W b] from the file that the key `matrix` names. Without `has_bias` that holds
/// W alone, and b is zero.
CuMatrix<float> TakeAffine(ConfigLine* config, bool has_bias = true);

/// The transpose of [W b]. With `may_lack_bias`, an empty b stands for zeros.
CuMatrix<float> JoinAffine(const Matrix<float>& weights, const Vector<float>& bias,
                           bool may_lack_bias = false);

class DOPPIO_INTERNAL AffineMap : public Component {
 public:
  int32 InputDim() const override { return inputs_; }
  int32 OutputDim() const override { return extended_.NumCols(); }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  void Gradient(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* gradient) const override;
  std::string Info() const override;

  /// The transpose of [W b], so that the bias is a row; or of W, if there is no b.
  CuSubMatrix<float> Params() const { return extended_.RowRange(0, inputs_ + (has_bias_ ? 1 : 0)); }
  CuSubMatrix<float> Weights() const { return extended_.RowRange(0, inputs_); }
  CuSubVector<float> Bias() const { return extended_.Row(inputs_); }
  bool HasBias() const { return has_bias_; }
  /// The rows of Params, and then rows of zeros, so that there is one for each column of the
  /// extended input.
  CuSubMatrix<float> Extended() const { return extended_.RowRange(0, extended_.NumRows()); }

  /// Replaces the transpose of [W b]. The new one may have another shape.
  void SetParams(const CuMatrixBase<float>& params, bool has_bias = true);

 private:
  int32 inputs_ = 0;
  bool has_bias_ = true;
  CuMatrix<float> extended_;
};

}  // namespace doppio::detail
