#include "nnet/components/nnet3/simple.h"

#include "base/check.h"
#include "io/stream/input.h"
#include "nnet/components/checks.h"
#include "nnet/components/nnet3/packed.h"

namespace doppio::detail::nnet3 {

void Diagnostics::Visit(Fields& fields) {
  fields("ValueAvg", &value_average, Fields::kStored);
  VisitRest(fields);
}

void Diagnostics::VisitRest(Fields& fields) {
  fields("DerivAvg", &deriv_average, Fields::kStored);
  fields("Count", &count, Fields::kStored);
  fields("OderivRms", &out_deriv_rms, Fields::kNewer);
  fields("OderivCount", &out_deriv_count, Fields::kNewer);
  fields("NumDimsSelfRepaired", &dims_repaired, Fields::kNewer);
  fields("NumDimsProcessed", &dims_processed, Fields::kNewer);
}

void Diagnostics::Skip(Fields& fields) {
  if (fields.File() == nullptr || !fields.File()->Accept("<ValueAvg>")) return;
  Diagnostics unused;
  fields.Bare(&unused.value_average);
  unused.VisitRest(fields);
}

void Nonlinearity::Visit(Fields& fields) {
  constexpr float kUnset = -1000;
  VisitDim(fields);
  fields.Unless("BlockDim", &block_dim_, dim_);
  CheckMultiple("dim", dim_, "block-dim", block_dim_);
  diagnostics_.Visit(fields);
  fields.Unless("SelfRepairLowerThreshold", &repair_below_, kUnset);
  fields.Unless("SelfRepairUpperThreshold", &repair_above_, kUnset);
  fields.Unless("SelfRepairScale", &repair_scale_, 0.0F);
}

void Normalize::Visit(Fields& fields) {
  if (fields.File() != nullptr && fields.File()->Accept("<Dim>")) {
    fields.Bare(&dim_);
  } else {
    const bool is_short = fields.Config() != nullptr && fields.Config()->Has("dim");
    fields("InputDim", &dim_, Fields::kRequired, is_short ? "dim" : nullptr);
  }
  fields.Unless("BlockDim", &block_dim_, dim_);
  fields("TargetRms", &rms_, Fields::kNewerKey);
  fields("AddLogStddev", &adds_log_, Fields::kNewerKey);
  Diagnostics::Skip(fields);
  CheckMultiple("input-dim", dim_, "block-dim", block_dim_);
  if (CheckedAmount("target-rms", rms_) == 0) Fail("target-rms must not be 0");
}

void Normalize::Propagate(const Activations& data) const {
  const int32 blocks = dim_ / block_dim_;
  if (blocks == 1) return cu::NormalizePerRow(data.in, rms_, adds_log_, &data.out);
  const Packed out(data.out.NumRows(), OutputDim());
  CuSubMatrix<float> out_blocks = out.Cut(blocks);
  cu::NormalizePerRow(Packed(data.in).Cut(blocks), rms_, adds_log_, &out_blocks);
  data.out.CopyFromMat(out);
}

void Normalize::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                         CuMatrixBase<float>* in_deriv) const {
  const int32 blocks = dim_ / block_dim_;
  if (blocks == 1) {
    in_deriv->SetZero();
    return cu::DiffNormalizePerRow(data.in, out_deriv, rms_, adds_log_, in_deriv);
  }
  Packed deriv(in_deriv->NumRows(), dim_);
  deriv.SetZero();
  CuSubMatrix<float> deriv_blocks = deriv.Cut(blocks);
  cu::DiffNormalizePerRow(Packed(data.in).Cut(blocks), Packed(out_deriv).Cut(blocks), rms_,
                          adds_log_, &deriv_blocks);
  in_deriv->CopyFromMat(deriv);
}

void Pnorm::Visit(Fields& fields) {
  fields("InputDim", &input_dim_, Fields::kRequired);
  fields("OutputDim", &output_dim_, Fields::kRequired);
  CheckMultiple("input-dim", input_dim_, "output-dim", output_dim_);
}

void NoOp::Visit(Fields& fields) {
  VisitDim(fields);
  fields("BackpropScale", &backprop_scale_, Fields::kNewerKey);
  Diagnostics::Skip(fields);
}

void NoOp::Backprop(const Activations& /*data*/, const CuMatrixBase<float>& out_deriv,
                    CuMatrixBase<float>* in_deriv) const {
  in_deriv->CopyFromMat(out_deriv);
  in_deriv->Scale(backprop_scale_);
}

void Permute::Visit(Fields& fields) {
  fields("ColumnMap", &map_, Fields::kRequired);
  if (fields.IsWriting()) return;
  dim_ = CheckedInt("the length of column-map", std::ssize(map_));
  std::vector<int32> inverse(dim_, -1);
  for (int32 i = 0; i < dim_; ++i) {
    int32& from = inverse[CheckedInt("a column of column-map", map_[i], 0, dim_ - 1)];
    if (std::exchange(from, i) >= 0) Fail("column-map has the column {} twice", map_[i]);
  }
  forward_ = map_;
  backward_ = inverse;
}

void FixedScale::Visit(Fields& fields) {
  fields("Scales", &scales_, Fields::kStored);
  if (ConfigLine* config = fields.Config(); config != nullptr && config->Has("scales")) {
    scales_ = ReadKaldiObject<CuVector<float>>(config->TakeFile("scales"));
  } else if (config != nullptr) {
    scales_.Resize(CheckedInt("dim", config->TakeInt("dim")));
    scales_.Set(config->TakeFloat("scale"));
  }
  if (!fields.IsWriting()) dim_ = CheckedInt("the number of scales", scales_.Dim());
}

void ScaleAndOffset::Visit(Fields& fields) {
  fields.Update(&Update(), &is_gradient_);
  VisitDim(fields);
  Vector<float> scales, offsets;
  if (fields.IsWriting()) {
    scales = Vector<float>(params_.Row(0));
    offsets = Vector<float>(params_.Row(1));
  } else if (ConfigLine* config = fields.Config()) {
    offsets.Resize(CheckedInt("block-dim", config->TakeInt("block-dim", dim_)));
    scales.Resize(offsets.Dim());
    scales.Set(1);
  }
  fields("Scales", &scales, Fields::kStored);
  fields("Offsets", &offsets, Fields::kStored);
  fields("UseNaturalGradient", &uses_natural_gradient_, Fields::kKey);
  fields("Rank", &rank_, Fields::kKey);
  if (fields.IsWriting()) return;
  CheckMultiple("dim", dim_, "block-dim", scales.Dim());
  CheckedInt("the number of offsets", offsets.Dim(), scales.Dim(), scales.Dim());
  params_.Resize(2, scales.Dim());
  params_.Row(0).CopyFromVec(scales);
  params_.Row(1).CopyFromVec(offsets);
}

CuMatrix<float> ScaleAndOffset::ForEachColumn() const {
  CuMatrix<float> all(2, dim_);
  all.AddMatBlocks(1, params_);
  CuSubMatrix<float> scales = all.RowRange(0, 1);
  cu::EnsureNonzero(scales, 1e-4F, &scales);
  return all;
}

void ScaleAndOffset::Propagate(const Activations& data) const {
  const CuMatrix<float> all = ForEachColumn();
  data.out.AddMatDiagVec(1, data.in, kNoTrans, all.Row(0), 0);
  data.out.AddVecToRows(1, all.Row(1));
}

void ScaleAndOffset::Backprop(const Activations& /*data*/, const CuMatrixBase<float>& out_deriv,
                              CuMatrixBase<float>* in_deriv) const {
  in_deriv->AddMatDiagVec(1, out_deriv, kNoTrans, ForEachColumn().Row(0), 0);
}

void ScaleAndOffset::Gradient(const Activations& data, const CuMatrixBase<float>& out_deriv,
                              CuMatrixBase<float>* gradient) const {
  const CuMatrix<float> all(2, dim_, kUndefined);
  all.Row(0).AddDiagMatMat(1, data.in, kTrans, out_deriv, kNoTrans, 0);
  all.Row(1).AddRowSumMat(1, out_deriv, 0);
  gradient->SetZero();
  gradient->AddMatBlocks(1, all);
}

}  // namespace doppio::detail::nnet3
