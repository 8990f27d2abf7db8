/// The components of nnet2 that work row by row and have no weights.
#pragma once

#include "nnet/components/row-functions.h"

namespace doppio::detail {

/// A component that makes one column of each group of adjacent ones.
class GroupComponent : public Component {
 public:
  explicit GroupComponent(ConfigLine* config);
  explicit GroupComponent(FieldReader* in);

  int32 InputDim() const override { return input_dim_; }
  int32 OutputDim() const override { return output_dim_; }
  std::string Info() const override;
  void WriteFields(std::ostream& out, bool binary) const override;

 private:
  void Check() const;

  int32 input_dim_;
  int32 output_dim_;
};

/// (sum |x|^p)^(1/p)
class PnormComponent : public GroupComponent {
 public:
  static constexpr std::string_view kType = "PnormComponent";
  explicit PnormComponent(ConfigLine* config);
  explicit PnormComponent(FieldReader* in);

  std::string_view Type() const override { return kType; }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  std::string Info() const override;
  void WriteFields(std::ostream& out, bool binary) const override;

  float P() const { return p_; }

 private:
  float p_;
};

/// The largest of each group.
class MaxoutComponent : public GroupComponent {
 public:
  static constexpr std::string_view kType = "MaxoutComponent";
  using GroupComponent::GroupComponent;

  std::string_view Type() const override { return kType; }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
};

/// A component that keeps its width. Kaldi stores diagnostic sums with these; they affect nothing,
/// and are kept as they were read until the net is trained.
class NonlinearComponent : public Component {
 public:
  explicit NonlinearComponent(ConfigLine* config);
  explicit NonlinearComponent(FieldReader* in);

  int32 InputDim() const override { return dim_; }
  int32 OutputDim() const override { return dim_; }
  void WriteFields(std::ostream& out, bool binary) const override;

  struct Statistics {
    Vector<float> value_sum;
    Vector<float> deriv_sum;
    double count = 0;
  };
  Statistics& Stats() { return stats_; }

 private:
  int32 dim_;
  Statistics stats_;
};

using SigmoidComponent = SigmoidOn<NonlinearComponent>;
using TanhComponent = TanhOn<NonlinearComponent>;
using RectifiedLinearComponent = RectifiedLinearOn<NonlinearComponent>;
using SoftmaxComponent = SoftmaxOn<NonlinearComponent>;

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

/// Multiplies a random share of the elements by a scale, and the rest by what keeps the mean. As in
/// Kaldi it does so in scoring too.
class DOPPIO_INTERNAL DropoutComponent : public Component {
 public:
  static constexpr std::string_view kType = "DropoutComponent";
  explicit DropoutComponent(ConfigLine* config);
  explicit DropoutComponent(FieldReader* in);

  std::string_view Type() const override { return kType; }
  int32 InputDim() const override { return dim_; }
  int32 OutputDim() const override { return dim_; }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  std::string Info() const override;
  void WriteFields(std::ostream& out, bool binary) const override;

  void SetScale(float scale);

 private:
  void Check() const;

  int32 dim_;
  float scale_;
  float proportion_;
};

/// Multiplies each column by a constant.
class FixedScaleComponent : public Component {
 public:
  static constexpr std::string_view kType = "FixedScaleComponent";
  explicit FixedScaleComponent(CuVector<float> scales);
  explicit FixedScaleComponent(ConfigLine* config);
  explicit FixedScaleComponent(FieldReader* in);

  std::string_view Type() const override { return kType; }
  int32 InputDim() const override { return scales_.Dim(); }
  int32 OutputDim() const override { return scales_.Dim(); }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  void WriteFields(std::ostream& out, bool binary) const override;
  std::string Info() const override;

  const CuVector<float>& Scales() const { return scales_; }

 private:
  CuVector<float> scales_;
};

/// Sums runs of adjacent columns, of the given sizes.
class SumGroupComponent : public Component {
 public:
  static constexpr std::string_view kType = "SumGroupComponent";
  explicit SumGroupComponent(ConfigLine* config);
  explicit SumGroupComponent(FieldReader* in);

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
