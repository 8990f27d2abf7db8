#include "nnet/components/nnet3/dropout.h"

#include <map>

#include "base/check.h"
#include "kernels/engines.h"
#include "nnet/components/checks.h"
#include "nnet/graph/times.h"
#include "runtime/recording.h"

namespace doppio::detail::nnet3 {
namespace {

void CheckProportion(const char* name, float value, bool may_be_all) {
  if (value >= 0 && (value < 1 || (may_be_all && value == 1))) return;
  Fail("{} is {} but must be 0 or more, and {} 1", name, value, may_be_all ? "at most" : "below");
}

}  // namespace

Mask::Mask(const kernels::MaskRule& rule, const std::vector<RowLabel>& keys, int32 dim)
    : rule_(rule) {
  std::map<std::pair<int32, int32>, int32> rows;
  std::vector<int32> row_of;
  std::vector<Int32Pair> distinct;
  for (const RowLabel& key : keys) {
    const auto [entry, is_new] = rows.try_emplace({key.sequence, key.time}, distinct.size());
    if (is_new) distinct.push_back({key.sequence, key.time});
    row_of.push_back(entry->second);
  }
  row_of_ = row_of;
  keys_ = distinct;
  changes_.Resize(keys_.Dim(), dim, kUndefined);
}

void Mask::Draw() {
  kernels::ForEach(Device{},
                   kernels::DrawMask{rule_, NextRandomSource(Device{}),
                                     reinterpret_cast<const int32*>(keys_.Data()), changes_.View()},
                   changes_.View().shape);
}

std::unique_ptr<NodeMemo> Masking::NewMemo(NnetMode mode, const std::vector<RowLabel>& /*in*/,
                                           const std::vector<RowLabel>& out) const {
  if (mode != NnetMode::kTraining) return nullptr;
  std::vector<RowLabel> keys = out;
  const int32 period = Period();
  for (RowLabel& key : keys) key.time = period == 0 ? 0 : RoundDown(key.time, period);
  return std::make_unique<Mask>(Rule(), keys, dim_);
}

void Masking::Propagate(const Activations& data) const {
  if (data.memo != nullptr) static_cast<Mask*>(data.memo)->Draw();
  Backprop(data, data.in, &data.out);
}

void Masking::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                       CuMatrixBase<float>* in_deriv) const {
  const auto* mask = static_cast<const Mask*>(data.memo);
  kernels::Map(Device{}, kernels::ApplyMask{mask == nullptr ? MeanFactor() : 1}, in_deriv->View(),
               out_deriv.View(), mask == nullptr ? SharedRows<float>{} : mask->Changes());
}

void Dropout::Visit(Fields& fields) {
  VisitDim(fields);
  fields("DropoutProportion", &proportion_, Fields::kRequired);
  fields("DropoutPerFrame", &per_frame_, Fields::kNewerKey);
  fields("TestMode", &test_mode, Fields::kNewerKey);
  CheckProportion("dropout-proportion", proportion_, /*may_be_all=*/true);
}

kernels::MaskRule Dropout::Rule() const {
  return {kernels::MaskRule::kZeroOrOne, proportion_, per_frame_ ? 1 : dim_};
}

void GeneralDropout::Visit(Fields& fields) {
  VisitDim(fields);
  if (!fields.IsWriting()) block_dim_ = dim_;
  fields("BlockDim", &block_dim_, Fields::kKey);
  fields("TimePeriod", &period_, Fields::kKey);
  fields("DropoutProportion", &proportion_, Fields::kKey);
  fields.Unless("SpecAugmentMaxProportion", &band_proportion_, 0.0F, "specaugment-max-proportion");
  if (band_proportion_ != 0 || !fields.IsWriting()) {
    fields.Unless("SpecAugmentMaxRegions", &bands_, 1, "specaugment-max-regions");
  }
  fields.Flag("TestMode", &test_mode);
  fields.Flag("Continuous", &is_continuous_);
  CheckMultiple("dim", dim_, "block-dim", block_dim_);
  CheckedInt("time-period", period_, 0);
  CheckProportion("dropout-proportion", proportion_, is_continuous_);
  CheckProportion("specaugment-max-proportion", band_proportion_, /*may_be_all=*/true);
  CheckedInt("specaugment-max-regions", bands_, 1, kMaxContext);
}

kernels::MaskRule GeneralDropout::Rule() const {
  using kernels::MaskRule;
  if (band_proportion_ != 0) return {MaskRule::kBands, band_proportion_, block_dim_, bands_};
  return {is_continuous_ ? MaskRule::kContinuous : MaskRule::kZeroOrMore, proportion_, block_dim_};
}

void SpecAugmentTimeMask::Visit(Fields& fields) {
  VisitDim(fields);
  fields("ZeroedProportion", &proportion_, Fields::kKey);
  fields("TimeMaskMaxFrames", &longest_, Fields::kKey);
  if (fields.Config() == nullptr) fields.Flag("TestMode", &test_mode);
  CheckProportion("zeroed-proportion", proportion_, /*may_be_all=*/false);
  CheckedInt("time-mask-max-frames", longest_, 1, kMaxContext);
}

}  // namespace doppio::detail::nnet3
