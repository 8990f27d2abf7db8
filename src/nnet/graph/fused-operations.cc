#include "nnet/graph/fused-operations.h"

#include "kernels/blocks.h"
#include "kernels/ops/elementwise.h"
#include "kernels/training/minibatch.h"

namespace doppio::detail {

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

ShiftedSum::ShiftedSum(Values* values, Operand all, std::vector<int32> shifts, int32 out,
                       const AffineMap& map)
    : Operation(values, {std::move(all)}, out), shifts_(std::move(shifts)) {
  const int32 inputs = Reads()[0].cols, outputs = map.OutputDim();
  weights_.Resize(inputs, std::ssize(shifts_) * outputs, kUndefined);
  for (int32 k = 0; k < std::ssize(shifts_); ++k) {
    weights_.ColRange(k * outputs, outputs).CopyFromMat(map.Weights().RowRange(k * inputs, inputs));
  }
}

void ShiftedSum::Forward() {
  CuMatrix<float> products(Reads()[0].rows.count, weights_.NumCols(), kUndefined);
  products.AddMatMat(1, values_.Get(Reads()[0]), kNoTrans, weights_, kNoTrans, 0);
  const View<float> out = values_.Get(Out()).View();
  const auto term = [&](int32 k) {
    return products.Range(shifts_[k], out.shape.rows, k * out.shape.cols, out.shape.cols).View();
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
