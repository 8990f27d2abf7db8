#include "nnet/components/nnet2/simple-components.h"

#include <cmath>

#include "base/check.h"
#include "io/stream/input.h"
#include "nnet/components/checks.h"

namespace doppio::detail {

namespace {

float CheckedP(float p) {
  if (!(p >= 0)) Fail("p is {} but must be 0 or more", p);
  return p;
}

}  // namespace

GroupComponent::GroupComponent(ConfigLine* config)
    : input_dim_(config->TakeInt("input-dim")), output_dim_(config->TakeInt("output-dim")) {
  Check();
}

GroupComponent::GroupComponent(FieldReader* in)
    : input_dim_(in->Field<int32>("<InputDim>")), output_dim_(in->Field<int32>("<OutputDim>")) {
  Check();
}

void GroupComponent::Check() const {
  CheckMultiple("input-dim", input_dim_, "output-dim", output_dim_);
}

std::string GroupComponent::Info() const {
  return fmt::format("input-dim = {}, output-dim = {}", input_dim_, output_dim_);
}

void GroupComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<InputDim>", input_dim_);
  WriteField(out, binary, "<OutputDim>", output_dim_);
}

PnormComponent::PnormComponent(ConfigLine* config)
    : GroupComponent(config), p_(CheckedP(config->TakeFloat("p", 2))) {}

PnormComponent::PnormComponent(FieldReader* in)
    : GroupComponent(in), p_(CheckedP(in->Field<float>("<P>"))) {}

std::string PnormComponent::Info() const {
  return fmt::format("{}, p = {:g}", GroupComponent::Info(), p_);
}

void PnormComponent::WriteFields(std::ostream& out, bool binary) const {
  GroupComponent::WriteFields(out, binary);
  WriteField(out, binary, "<P>", p_);
}

void PnormComponent::Propagate(const Activations& data) const { data.out.GroupPnorm(data.in, p_); }

void PnormComponent::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                              CuMatrixBase<float>* in_deriv) const {
  in_deriv->DiffGroupPnorm(data.in, data.out, out_deriv, p_);
}

void MaxoutComponent::Propagate(const Activations& data) const { data.out.GroupMax(data.in); }

void MaxoutComponent::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                               CuMatrixBase<float>* in_deriv) const {
  in_deriv->GroupMaxDeriv(data.in, data.out);
  in_deriv->MulRowsGroupMat(out_deriv);
}

NonlinearComponent::NonlinearComponent(ConfigLine* config)
    : dim_(CheckedInt("dim", config->TakeInt("dim"))) {}

NonlinearComponent::NonlinearComponent(FieldReader* in)
    : dim_(CheckedInt("<Dim>", in->Field<int32>("<Dim>"))),
      stats_{in->Field<Vector<float>>("<ValueSum>"), in->Field<Vector<float>>("<DerivSum>"),
             in->Field<double>("<Count>")} {}

void NonlinearComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<Dim>", dim_);
  WriteField(out, binary, "<ValueSum>", stats_.value_sum);
  WriteField(out, binary, "<DerivSum>", stats_.deriv_sum);
  WriteField(out, binary, "<Count>", stats_.count);
}

void NormalizeComponent::Propagate(const Activations& data) const {
  cu::NormalizePerRow(data.in, 1.0F, /*add_log=*/false, &data.out);
}

void NormalizeComponent::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                                  CuMatrixBase<float>* in_deriv) const {
  in_deriv->CopyFromMat(out_deriv);
  cu::DiffNormalizePerRow(data.in, *in_deriv, 1.0F, /*add_log=*/false, in_deriv);
}

DropoutComponent::DropoutComponent(ConfigLine* config)
    : dim_(config->TakeInt("dim")),
      scale_(config->TakeFloat("dropout-scale", 0)),
      proportion_(config->TakeFloat("dropout-proportion", 0.5F)) {
  Check();
}

DropoutComponent::DropoutComponent(FieldReader* in)
    : dim_(in->Field<int32>("<Dim>")),
      scale_(in->Field<float>("<DropoutScale>")),
      proportion_(in->Field<float>("<DropoutProportion>")) {
  Check();
}

void DropoutComponent::Check() const {
  CheckedInt("dim", dim_);
  if (!(scale_ >= 0 && scale_ <= 1)) Fail("dropout-scale is {} but must be from 0 to 1", scale_);
  if (!(proportion_ >= 0 && proportion_ < 1)) {
    Fail("dropout-proportion is {} but must be 0 or more, and below 1", proportion_);
  }
}

void DropoutComponent::SetScale(float scale) {
  scale_ = scale;
  Check();
}

std::string DropoutComponent::Info() const {
  return fmt::format("{}, dropout_proportion = {:g}, dropout_scale = {:g}", Component::Info(),
                     proportion_, scale_);
}

void DropoutComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<Dim>", dim_);
  WriteField(out, binary, "<DropoutScale>", scale_);
  WriteField(out, binary, "<DropoutProportion>", proportion_);
}

void DropoutComponent::Propagate(const Activations& data) const {
  CuMatrixBase<float>& factors = data.out;
  factors.SetRandUniform();
  factors.Add(-proportion_);
  factors.ApplyHeaviside();
  factors.Scale((1 - scale_) / (1 - proportion_));
  factors.Add(scale_);
  data.out.MulElements(data.in);
}

void DropoutComponent::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                                CuMatrixBase<float>* in_deriv) const {
  in_deriv->SetMatMatDivMat(out_deriv, data.out, data.in);
}

FixedScaleComponent::FixedScaleComponent(CuVector<float> scales) : scales_(std::move(scales)) {
  CheckedInt("the number of scales", scales_.Dim());
}

FixedScaleComponent::FixedScaleComponent(ConfigLine* config)
    : FixedScaleComponent(ReadKaldiObject<CuVector<float>>(config->TakeFile("scales"))) {}

FixedScaleComponent::FixedScaleComponent(FieldReader* in)
    : FixedScaleComponent(in->Field<CuVector<float>>("<Scales>")) {}

std::string FixedScaleComponent::Info() const {
  Vector<double> scales(scales_);
  const double mean = scales.Sum() / scales.Dim();
  scales.Add(-mean);
  return fmt::format("{}, scales-mean={:g}, scales-stddev={:g}", Component::Info(), mean,
                     scales.Norm(2) / std::sqrt(scales.Dim()));
}

void FixedScaleComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<Scales>", scales_);
}

void FixedScaleComponent::Propagate(const Activations& data) const {
  data.out.AddMatDiagVec(1, data.in, kNoTrans, scales_, 0);
}

void FixedScaleComponent::Backprop(const Activations& /*data*/,
                                   const CuMatrixBase<float>& out_deriv,
                                   CuMatrixBase<float>* in_deriv) const {
  in_deriv->AddMatDiagVec(1, out_deriv, kNoTrans, scales_, 0);
}

SumGroupComponent::SumGroupComponent(std::vector<int32> sizes) : sizes_(std::move(sizes)) {
  const int32 groups = CheckedInt("the number of groups", std::ssize(sizes_));
  std::vector<Int32Pair> ranges;
  std::vector<int32> group_of_column;
  for (int32 g = 0; g < groups; ++g) {
    const auto first = static_cast<int32>(group_of_column.size());
    const int32 end = CheckedInt("the sum of the sizes", first + CheckedInt("a size", sizes_[g]));
    ranges.push_back({first, end});
    group_of_column.resize(end, g);
  }
  ranges_ = ranges;
  group_of_column_ = group_of_column;
}

SumGroupComponent::SumGroupComponent(ConfigLine* config)
    : SumGroupComponent(config->TakeInts("sizes")) {}

SumGroupComponent::SumGroupComponent(FieldReader* in)
    : SumGroupComponent(in->Field<std::vector<int32>>("<Sizes>")) {}

void SumGroupComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<Sizes>", sizes_);
}

void SumGroupComponent::Propagate(const Activations& data) const {
  data.out.SumColumnRanges(data.in, ranges_);
}

void SumGroupComponent::Backprop(const Activations& /*data*/, const CuMatrixBase<float>& out_deriv,
                                 CuMatrixBase<float>* in_deriv) const {
  in_deriv->CopyCols(out_deriv, group_of_column_);
}

}  // namespace doppio::detail
