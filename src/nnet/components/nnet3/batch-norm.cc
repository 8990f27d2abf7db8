#include "nnet/components/nnet3/batch-norm.h"

#include "base/check.h"
#include "kernels/engines.h"
#include "nnet/components/checks.h"

namespace doppio::detail::nnet3 {

void BatchNorm::Visit(Fields& fields) {
  VisitDim(fields);
  int32 block_dim = fields.IsWriting() ? statistics_.NumCols() : dim_;
  fields("BlockDim", &block_dim, Fields::kKey);
  fields("Epsilon", &epsilon_, Fields::kKey);
  fields("TargetRms", &rms_, Fields::kKey);
  fields("TestMode", &test_mode, Fields::kKey);
  CheckMultiple("dim", dim_, "block-dim", block_dim);
  if (CheckedAmount("epsilon", epsilon_) == 0) Fail("epsilon must not be 0");
  if (CheckedAmount("target-rms", rms_) == 0) Fail("target-rms must not be 0");

  Matrix<double> all(3, block_dim);
  if (fields.IsWriting()) all.CopyFromMat(statistics_);
  double count = all(0, 0);
  Vector<float> means(all.Row(1)), variances(all.Row(2));
  fields("Count", &count, Fields::kStored);
  fields("StatsMean", &means, Fields::kStored);
  fields("StatsVar", &variances, Fields::kStored);
  if (fields.IsWriting()) return;
  CheckedInt("the number of means", means.Dim(), block_dim, block_dim);
  CheckedInt("the number of variances", variances.Dim(), block_dim, block_dim);
  all.Row(0).Set(count);
  all.Row(1).CopyFromVec(means);
  all.Row(2).CopyFromVec(variances);
  statistics_ = CuMatrix<double>(all);
}

std::string BatchNorm::Info() const {
  return fmt::format(
      "dim={}, block-dim={}, epsilon={:g}, target-rms={:g}, count={:g}, test-mode={}", dim_,
      statistics_.NumCols(), epsilon_, rms_, statistics_.Row(0).Max(), test_mode);
}

std::unique_ptr<NodeMemo> BatchNorm::NewMemo(NnetMode mode, const std::vector<RowLabel>& /*in*/,
                                             const std::vector<RowLabel>& /*out*/) const {
  if (mode == NnetMode::kScoring && !(Vector<double>(statistics_.Row(0))(0) > 0)) {
    Fail("this BatchNormComponent has no statistics to score with; train the net first");
  }
  return std::make_unique<Activation>(dim_, Activation::Parts{.norm = this}, mode);
}

void BatchNorm::Propagate(const Activations& data) const {
  static_cast<Activation*>(data.memo)->Forward(data.in.View(), {}, {}, 0, data.out.View());
}

void BatchNorm::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                         CuMatrixBase<float>* in_deriv) const {
  static_cast<Activation*>(data.memo)->Backward(data.in.View(), {}, out_deriv.View(),
                                                in_deriv->View());
}

Activation::Activation(int32 dim, const Parts& parts, NnetMode mode)
    : parts_(parts),
      mode_(mode),
      floor_(parts.rectifies ? 0 : -math::kInfinity<float>),
      columns_(Columns::kCount, dim),
      sums_(UsesMinibatch() ? dim : 0, kUndefined) {
  if (mode != NnetMode::kScoring) columns_.Row(Columns::kOne).Set(1);
  if (parts.norm == nullptr) {
    columns_.Row(Columns::kFactor).Set(1);
  } else if (!UsesMinibatch()) {
    kernels::ForEach(Device{},
                     kernels::FoldStatistics{
                         parts.norm->Rule(), parts.norm->Statistics().View(), {columns_.View()}},
                     {1, dim});
  }
}

View<float> Activation::Repeated(Columns::Row row, int32 rows) const {
  return PerCol(columns_.Row(row).View(), rows);
}

View<float> Activation::Bias(int32 rows) const {
  View<float> bias = Repeated(Columns::kZero, rows);
  if (parts_.bias != nullptr) bias.data = const_cast<float*>(parts_.bias);
  return bias;
}

PerRow<float> Activation::Marks() const {
  if (parts_.live.marks != nullptr) return {parts_.live.marks};
  return {columns_.RowData(Columns::kOne), 0};
}

void Activation::Forward(View<float> x, SharedRows<float> mask, View<float> bypass, float scale,
                         View<float> y) {
  const int32 rows = x.shape.rows;
  if (UsesMinibatch()) {
    constexpr double kDecay = 0.8;  // of the stored count in each step of training, as in Kaldi
    const kernels::NormRule rule = parts_.norm->Rule();
    kernels::ReduceCols(Device{}, kernels::SumMoments{{}, floor_}, ops::Assign{}, sums_.Data(),
                        x.shape, x, Bias(rows), Marks());
    kernels::ForEach(Device{},
                     kernels::TakeMoments{rule,
                                          sums_.Data(),
                                          rows,
                                          parts_.live,
                                          mode_ == NnetMode::kTraining ? kDecay : 1,
                                          parts_.norm->Statistics().View(),
                                          {columns_.View()}},
                     {1, rule.block_dim});
  }
  kernels::Map(Device{}, kernels::Activate{floor_, scale}, y, x, Bias(rows),
               Repeated(Columns::kFactor, rows), Repeated(Columns::kTerm, rows), mask,
               OrZeros<float>{bypass});
}

kernels::LayerEnd Activation::AsLayerEnd(View<float> bypass, float scale) const {
  return {Bias(1).data,
          columns_.RowData(Columns::kFactor),
          columns_.RowData(Columns::kTerm),
          floor_,
          bypass,
          scale};
}

void Activation::Backward(View<float> x, SharedRows<float> mask, View<float> y_deriv,
                          View<float> x_deriv) {
  const int32 rows = x.shape.rows;
  if (UsesMinibatch()) {
    const kernels::NormRule rule = parts_.norm->Rule();
    kernels::ReduceCols(Device{}, kernels::SumDerivatives{{}, floor_}, ops::Assign{}, sums_.Data(),
                        x.shape, x, Bias(rows), y_deriv, mask);
    kernels::ForEach(
        Device{},
        kernels::TakeDerivatives{rule, sums_.Data(), rows, parts_.live, {columns_.View()}},
        {1, rule.block_dim});
  }
  kernels::Map(Device{}, kernels::DiffActivate{floor_}, x_deriv, x, Bias(rows),
               Repeated(Columns::kFactor, rows), Repeated(Columns::kSlope, rows),
               Repeated(Columns::kIntercept, rows), y_deriv, mask, Marks());
}

}  // namespace doppio::detail::nnet3
