#include "doppio/nnet/simple-components.h"

#include "doppio/base/check.h"
#include "doppio/io/files.h"
#include "doppio/nnet/config-line.h"

namespace doppio::detail {

PnormComponent::PnormComponent(ConfigLine* config)
    : input_dim_(config->TakeInt("input-dim")),
      output_dim_(config->TakeInt("output-dim")),
      p_(config->TakeFloat("p", 2)) {
  Check();
}

PnormComponent::PnormComponent(std::istream& in, bool binary)
    : input_dim_(ReadField<int32>(in, binary, "<InputDim>")),
      output_dim_(ReadField<int32>(in, binary, "<OutputDim>")),
      p_(ReadField<float>(in, binary, "<P>")) {
  Check();
}

void PnormComponent::Check() const {
  CheckedInt("input-dim", input_dim_);
  CheckedInt("output-dim", output_dim_);
  if (input_dim_ % output_dim_ != 0) {
    Fail("input-dim, {}, is not a multiple of output-dim, {}", input_dim_, output_dim_);
  }
  if (!(p_ >= 0)) Fail("p is {} but must be 0 or more", p_);
}

void PnormComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<InputDim>", input_dim_);
  WriteField(out, binary, "<OutputDim>", output_dim_);
  WriteField(out, binary, "<P>", p_);
}

void PnormComponent::Propagate(const Activations& data) const { data.out.GroupPnorm(data.in, p_); }

void PnormComponent::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                              CuMatrixBase<float>* in_deriv) const {
  in_deriv->DiffGroupPnorm(data.in, data.out, out_deriv, p_);
}

NonlinearComponent::NonlinearComponent(ConfigLine* config)
    : dim_(CheckedInt("dim", config->TakeInt("dim"))) {}

NonlinearComponent::NonlinearComponent(std::istream& in, bool binary)
    : dim_(CheckedInt("<Dim>", ReadField<int32>(in, binary, "<Dim>"))),
      value_sum_(ReadField<Vector<float>>(in, binary, "<ValueSum>")),
      deriv_sum_(ReadField<Vector<float>>(in, binary, "<DerivSum>")),
      count_(ReadField<double>(in, binary, "<Count>")) {}

void NonlinearComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<Dim>", dim_);
  WriteField(out, binary, "<ValueSum>", value_sum_);
  WriteField(out, binary, "<DerivSum>", deriv_sum_);
  WriteField(out, binary, "<Count>", count_);
}

void NormalizeComponent::Propagate(const Activations& data) const {
  cu::NormalizePerRow(data.in, 1.0F, /*add_log=*/false, &data.out);
}

void NormalizeComponent::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                                  CuMatrixBase<float>* in_deriv) const {
  in_deriv->CopyFromMat(out_deriv);
  cu::DiffNormalizePerRow(data.in, *in_deriv, 1.0F, /*add_log=*/false, in_deriv);
}

void SoftmaxComponent::Propagate(const Activations& data) const {
  data.out.SoftMaxPerRow(data.in);
  data.out.ApplyFloor(1e-20F);
}

void SoftmaxComponent::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                                CuMatrixBase<float>* in_deriv) const {
  in_deriv->DiffSoftmaxPerRow(data.out, out_deriv);
}

FixedScaleComponent::FixedScaleComponent(ConfigLine* config)
    : scales_(ReadKaldiObject<CuVector<float>>(config->TakeFile("scales"))) {
  CheckedInt("the number of scales", scales_.Dim());
}

FixedScaleComponent::FixedScaleComponent(std::istream& in, bool binary)
    : scales_(ReadField<CuVector<float>>(in, binary, "<Scales>")) {
  CheckedInt("the number of scales", scales_.Dim());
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

SumGroupComponent::SumGroupComponent(std::istream& in, bool binary)
    : SumGroupComponent(ReadField<std::vector<int32>>(in, binary, "<Sizes>")) {}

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
