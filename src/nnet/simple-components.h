/// The components that work row by row and have no weights.
#pragma once

#include "doppio/nnet/component.h"

namespace doppio::detail {

/// (sum |x|^p)^(1/p) over groups of adjacent columns.
class PnormComponent : public Component {
 public:
  static constexpr std::string_view kType = "PnormComponent";
  explicit PnormComponent(ConfigLine* config);
  PnormComponent(std::istream& in, bool binary);

  std::string_view Type() const override { return kType; }
  int32 InputDim() const override { return input_dim_; }
  int32 OutputDim() const override { return output_dim_; }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  void WriteFields(std::ostream& out, bool binary) const override;

 private:
  void Check() const;

  int32 input_dim_;
  int32 output_dim_;
  float p_;
};

/// A component that keeps its width. Kaldi stores diagnostic sums with these; they affect nothing,
/// and are kept as they were read.
class NonlinearComponent : public Component {
 public:
  explicit NonlinearComponent(ConfigLine* config);
  NonlinearComponent(std::istream& in, bool binary);

  int32 InputDim() const override { return dim_; }
  int32 OutputDim() const override { return dim_; }
  void WriteFields(std::ostream& out, bool binary) const override;

 private:
  int32 dim_;
  Vector<float> value_sum_;
  Vector<float> deriv_sum_;
  double count_ = 0;
};

/// Scales each row to a root mean square of 1.
class NormalizeComponent : public NonlinearComponent {
 public:
  static constexpr std::string_view kType = "NormalizeComponent";
  using NonlinearComponent::NonlinearComponent;

  std::string_view Type() const override { return kType; }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
};

/// Its outputs are at least 1e-20, so that their logarithms and inverses are finite.
class SoftmaxComponent : public NonlinearComponent {
 public:
  static constexpr std::string_view kType = "SoftmaxComponent";
  using NonlinearComponent::NonlinearComponent;

  std::string_view Type() const override { return kType; }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
};

/// Multiplies each column by a constant.
class FixedScaleComponent : public Component {
 public:
  static constexpr std::string_view kType = "FixedScaleComponent";
  explicit FixedScaleComponent(ConfigLine* config);
  FixedScaleComponent(std::istream& in, bool binary);

  std::string_view Type() const override { return kType; }
  int32 InputDim() const override { return scales_.Dim(); }
  int32 OutputDim() const override { return scales_.Dim(); }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  void WriteFields(std::ostream& out, bool binary) const override;

 private:
  CuVector<float> scales_;
};

/// Sums runs of adjacent columns, of the given sizes.
class SumGroupComponent : public Component {
 public:
  static constexpr std::string_view kType = "SumGroupComponent";
  explicit SumGroupComponent(ConfigLine* config);
  SumGroupComponent(std::istream& in, bool binary);

  std::string_view Type() const override { return kType; }
  int32 InputDim() const override { return group_of_column_.Dim(); }
  int32 OutputDim() const override { return ranges_.Dim(); }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  void WriteFields(std::ostream& out, bool binary) const override;

 private:
  explicit SumGroupComponent(std::vector<int32> sizes);

  std::vector<int32> sizes_;
  CuArray<Int32Pair> ranges_;
  CuArray<int32> group_of_column_;
};

}  // namespace doppio::detail
