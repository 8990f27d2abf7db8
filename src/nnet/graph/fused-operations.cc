#include "nnet/graph/fused-operations.h"

#include "kernels/blocks.h"
#include "kernels/ops/elementwise.h"
#include "kernels/training/minibatch.h"
#include "kernels/training/shifts.h"

namespace doppio::detail {
namespace {

void Regroup(const CuMatrixBase<float>& stack, const CuMatrixBase<float>& side_by_side,
             bool to_stack) {
  kernels::ForEach(Device{}, kernels::RegroupBlocks{stack.View(), side_by_side.View(), to_stack},
                   stack.View().shape);
}

}  // namespace

void BlockProduct::Forward() {
  CuSubMatrix<float> out = values_.Get(Out());
  if (bias_ == kThroughOnes) {
    return out.AddMatMat(1, ExtendedInput(), kNoTrans, map_.Extended(), kNoTrans, 0);
  }
  if (AddsBias()) out.CopyRowsFromVec(map_.Bias());
  for (int32 row = 0; const Operand& block : Reads()) {
    out.AddMatMat(1, values_.Get(block), kNoTrans, map_.Weights().RowRange(row, block.cols),
                  kNoTrans, AddsBias() || row > 0 ? 1 : 0);
    row += block.cols;
  }
}

void BlockProduct::Backward() {
  for (int32 row = 0; const Operand& block : Reads()) {
    if (WantsDeriv(block)) {
      const float beta = values_.BeginDeriv(block);
      values_.Deriv(block).AddMatMat(1, OutDeriv(), kNoTrans,
                                     map_.Weights().RowRange(row, block.cols), kTrans, beta);
    }
    row += block.cols;
  }
}

void BlockProduct::Gradient(CuMatrixBase<float>* gradient) const {
  int32 row = 0;
  for (const Operand& block : Reads()) {
    gradient->RowRange(row, block.cols)
        .AddMatMat(1, values_.Get(block), kTrans, OutDeriv(), kNoTrans, 0);
    row += block.cols;
  }
  if (map_.HasBias()) gradient->Row(row).AddRowSumMat(1, OutDeriv(), 0);
}

void FusedActivation::Forward() {
  if (mask_) mask_->Draw();
  const bool has_bypass = Reads().size() > 1;
  activation_.Forward(values_.Get(Reads()[0]).View(), Changes(),
                      has_bypass ? values_.Get(Reads()[1]).View() : View<float>{},
                      Reads().back().scale, values_.Get(Out()).View());
}

void FusedActivation::Backward() {
  SetDeriv(Reads()[0], [&](CuMatrixBase<float>* deriv) {
    activation_.Backward(values_.Get(Reads()[0]).View(), Changes(), OutDeriv().View(),
                         deriv->View());
  });
  if (Reads().size() > 1 && WantsDeriv(Reads()[1])) AddToDeriv(Reads()[1], OutDeriv());
}

void WholeLayer::Forward() {
  const View<float> x = values_.Get(Reads()[0]).View(), y = values_.Get(Out()).View();
  const View<float> bypass = Reads().size() > 1 ? values_.Get(Reads()[1]).View() : View<float>{};
  const float scale = Reads().back().scale;
  const kernels::Product<float> product{1, x, false, map_.Weights().View(), false, 0, y};
  if (kernels::TryLayerGemm(product, activation_.AsLayerEnd(bypass, scale))) return;
  kernels::Gemm(Device{}, product);
  activation_.Forward(y, {}, bypass, scale, y);
}

ShiftedSum::ShiftedSum(Values* values, std::vector<Operand> blocks, Operand all,
                       std::vector<int32> shifts, int32 out, const AffineMap& map, NnetMode mode)
    : Operation(values, std::move(blocks), out),
      all_(std::move(all)),
      shifts_(std::move(shifts)),
      map_(map) {
  if (mode == NnetMode::kTraining) return;
  fixed_weights_.Resize(all_.cols, Width(), kUndefined);
  Regroup(map.Weights(), fixed_weights_, /*to_stack=*/false);
}

void ShiftedSum::Prepare() {
  if (fixed_weights_.NumRows() > 0) return;
  weights_ = values_.Add(all_.cols, Width()).value;
  products_ = values_.Add(all_.rows.count, Width()).value;
  values_.Place(weights_);
  values_.Place(products_);
  shifts_on_device_ = shifts_;
}

void ShiftedSum::Forward() {
  if (fixed_weights_.NumRows() > 0) {
    CuMatrix<float> products(all_.rows.count, Width(), kUndefined);
    return Multiply(fixed_weights_, &products);
  }
  Regroup(map_.Weights(), values_.Get(weights_), /*to_stack=*/false);
  CuSubMatrix<float> products = values_.Get(products_);
  Multiply(values_.Get(weights_), &products);
}

void ShiftedSum::Backward() {
  const CuSubMatrix<float> spread = values_.Get(products_);
  kernels::ForEachBlock(
      Device{}, kernels::SpreadRows{OutDeriv().View(), shifts_on_device_.Data(), spread.View()},
      {static_cast<int32>(CeilDiv(spread.NumRows(), kernels::SpreadRows::kRows)),
       kernels::SpreadRows::kRows * Width()});
  if (!WantsDeriv(all_)) return;
  const float beta = values_.BeginDeriv(all_);
  values_.Deriv(all_).AddMatMat(1, spread, kNoTrans, values_.Get(weights_), kTrans, beta);
}

void ShiftedSum::Gradient(CuMatrixBase<float>* gradient) const {
  CuSubMatrix<float> side_by_side = values_.Get(weights_);  // The backward pass is done with it.
  side_by_side.AddMatMat(1, values_.Get(all_), kTrans, values_.Get(products_), kNoTrans, 0);
  Regroup(*gradient, side_by_side, /*to_stack=*/true);
}

void ShiftedSum::Multiply(const CuMatrixBase<float>& weights, CuMatrixBase<float>* products) const {
  products->AddMatMat(1, values_.Get(all_), kNoTrans, weights, kNoTrans, 0);
  const View<float> out = values_.Get(Out()).View();
  const auto term = [&](int32 k) {
    return products->Range(shifts_[k], out.shape.rows, k * out.shape.cols, out.shape.cols).View();
  };
  for (int32 k = 1; k < std::ssize(shifts_); ++k) {
    kernels::Map(Device{}, ops::AddScaled<float>{1, 1}, out, OrZeros<float>{k == 1 ? term(0) : out},
                 term(k));
  }
}

void FusedPnorm::Prepare() {
  if (!WantsDeriv(Reads()[0])) return;
  norms_.Resize(values_[Out()].rows, values_[Out()].cols, kUndefined);
  norms_deriv_.Resize(norms_.NumRows(), norms_.NumCols(), kUndefined);
}

void FusedPnorm::Forward() {
  const View<float> x = values_.Get(Reads()[0]).View(), out = values_.Get(Out()).View();
  // With no backward pass, the norms can be scaled where they lie.
  kernels::ForEachBlock(
      Device{}, kernels::PnormAndNormalize{x, norms_.NumRows() > 0 ? norms_.View() : out, out},
      x.shape);
}

void FusedPnorm::Backward() {
  SetDeriv(Reads()[0], [&](CuMatrixBase<float>* deriv) {
    const View<float> x = values_.Get(Reads()[0]).View();
    kernels::ForEachBlock(
        Device{},
        kernels::DiffPnormAndNormalize{x, norms_.View(), OutDeriv().View(), norms_deriv_.View(),
                                       deriv->View(), Divider(x.shape.cols / norms_.NumCols())},
        x.shape);
  });
}

}  // namespace doppio::detail
