/// The components of nnet3 that work row by row, and have no matrix of weights.
#pragma once

#include "nnet/components/nnet3/fields.h"
#include "nnet/components/row-functions.h"

namespace doppio::detail::nnet3 {

/// What Kaldi notes of a nonlinearity in training. It affects no output, and is kept as it was
/// read.
struct Diagnostics {
  /// The fields from <ValueAvg> on.
  void Visit(Fields& fields);
  /// Passes over them, in an older file of a component that no longer has any.
  static void Skip(Fields& fields);

  Vector<float> value_average;
  Vector<float> deriv_average;
  double count = 0;
  Vector<float> out_deriv_rms;
  double out_deriv_count = 0;
  double dims_repaired = 0;
  double dims_processed = 0;

 private:
  void VisitRest(Fields& fields);
};

class Nonlinearity : public SameWidth {
 public:
  void Visit(Fields& fields);
  void ClearDiagnostics() { diagnostics_ = {}; }

 private:
  int32 block_dim_ = 0;
  Diagnostics diagnostics_;
  float repair_below_ = 0;
  float repair_above_ = 0;
  float repair_scale_ = 0;
};

using Sigmoid = SigmoidOn<Nonlinearity>;
using Tanh = TanhOn<Nonlinearity>;
using RectifiedLinear = RectifiedLinearOn<Nonlinearity>;
using Softmax = SoftmaxOn<Nonlinearity>;

/// x - log sum e^x
class LogSoftmax : public Nonlinearity {
 public:
  static constexpr std::string_view kType = "LogSoftmaxComponent";

  void Propagate(const Activations& data) const override { data.out.LogSoftMaxPerRow(data.in); }
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override {
    in_deriv->DiffLogSoftmaxPerRow(data.out, out_deriv);
  }
};

/// Scales each block of a row to a root mean square, and may add the logarithm of its former one.
class Normalize : public Component {
 public:
  static constexpr std::string_view kType = "NormalizeComponent";
  void Visit(Fields& fields);

  int32 InputDim() const override { return dim_; }
  int32 OutputDim() const override { return dim_ + (adds_log_ ? dim_ / block_dim_ : 0); }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;

 private:
  int32 dim_ = 0;
  int32 block_dim_ = 0;
  float rms_ = 1;
  bool adds_log_ = false;
};

/// The 2-norm of each group of adjacent columns.
class Pnorm : public Component {
 public:
  static constexpr std::string_view kType = "PnormComponent";
  void Visit(Fields& fields);

  int32 InputDim() const override { return input_dim_; }
  int32 OutputDim() const override { return output_dim_; }
  void Propagate(const Activations& data) const override { data.out.GroupPnorm(data.in, 2); }
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override {
    in_deriv->DiffGroupPnorm(data.in, data.out, out_deriv, 2);
  }

 private:
  int32 input_dim_ = 0;
  int32 output_dim_ = 0;
};

/// It gives a descriptor a name, and may scale the derivative.
class NoOp : public SameWidth {
 public:
  static constexpr std::string_view kType = "NoOpComponent";
  void Visit(Fields& fields);

  bool IsIdentity(NnetMode mode) const override {
    return mode != NnetMode::kTraining || backprop_scale_ == 1;
  }
  void Propagate(const Activations& data) const override { data.out.CopyFromMat(data.in); }
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;

 private:
  float backprop_scale_ = 1;
};

/// y[i] = x[map[i]]
class Permute : public SameWidth {
 public:
  static constexpr std::string_view kType = "PermuteComponent";
  void Visit(Fields& fields);

  void Propagate(const Activations& data) const override { data.out.CopyCols(data.in, forward_); }
  void Backprop(const Activations& /*data*/, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override {
    in_deriv->CopyCols(out_deriv, backward_);
  }

 private:
  std::vector<int32> map_;
  CuArray<int32> forward_;
  CuArray<int32> backward_;
};

/// Multiplies each column by a constant.
class FixedScale : public SameWidth {
 public:
  static constexpr std::string_view kType = "FixedScaleComponent";
  void Visit(Fields& fields);

  void Propagate(const Activations& data) const override {
    data.out.AddMatDiagVec(1, data.in, kNoTrans, scales_, 0);
  }
  void Backprop(const Activations& /*data*/, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override {
    in_deriv->AddMatDiagVec(1, out_deriv, kNoTrans, scales_, 0);
  }

 private:
  CuVector<float> scales_;
};

/// Learns a factor and a term for each column of a block. A factor is at least 1e-4 in size.
class ScaleAndOffset : public SameWidth {
 public:
  static constexpr std::string_view kType = "ScaleAndOffsetComponent";
  void Visit(Fields& fields);

  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  CuSubMatrix<float> Parameters() const override { return params_.RowRange(0, 2); }
  void Gradient(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* gradient) const override;

 private:
  /// The factors above the terms, for all columns.
  CuMatrix<float> ForEachColumn() const;

  bool is_gradient_ = false;
  CuMatrix<float> params_;  ///< the scales above the offsets
  bool uses_natural_gradient_ = true;
  int32 rank_ = 20;
};

}  // namespace doppio::detail::nnet3
