/// Batch normalisation, and the passes in which a bias, a ReLU, a mask and a bypass can join it.
#pragma once

#include "kernels/gemm.h"
#include "kernels/training/activation.h"
#include "nnet/components/nnet3/fields.h"

namespace doppio::detail::nnet3 {

/// Gives each column of a block the mean 0 and a root mean square. In training it uses the
/// minibatch's own statistics, and in scoring those that it has stored.
class BatchNorm : public SameWidth, public StoredTestMode {
 public:
  static constexpr std::string_view kType = "BatchNormComponent";
  void Visit(Fields& fields);

  std::unique_ptr<NodeMemo> NewMemo(NnetMode mode, const std::vector<RowLabel>& in,
                                    const std::vector<RowLabel>& out) const override;
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  /// Three rows: the count, the means and the variances.
  CuSubMatrix<double> Statistics() const override { return statistics_.RowRange(0, 3); }
  std::string Info() const override;

  kernels::NormRule Rule() const { return {statistics_.NumCols(), epsilon_, rms_}; }

 private:
  float epsilon_ = 0.001F;
  float rms_ = 1;
  CuMatrix<double> statistics_;
};

/// y = mask * norm(max(x + bias, 0)) + scale * bypass, of which any part may be left out. It takes
/// one pass over the data, and in training one more for the statistics.
class Activation : public NodeMemo {
 public:
  struct Parts {
    const float* bias = nullptr;
    bool rectifies = false;
    const BatchNorm* norm = nullptr;
    kernels::LiveRows live{};
  };

  /// For scoring it folds the stored statistics into a factor and a term for each column.
  Activation(int32 dim, const Parts& parts, NnetMode mode);

  kernels::LiveRows& Live() { return parts_.live; }

  /// `bypass` may have no data.
  void Forward(View<float> x, SharedRows<float> mask, View<float> bypass, float scale,
               View<float> y);
  void Backward(View<float> x, SharedRows<float> mask, View<float> y_deriv, View<float> x_deriv);

  /// What Forward does in scoring, for a product to do as it ends.
  kernels::LayerEnd AsLayerEnd(View<float> bypass, float scale) const;

 private:
  using Columns = kernels::NormColumns;

  View<float> Repeated(Columns::Row row, int32 rows) const;
  View<float> Bias(int32 rows) const;
  PerRow<float> Marks() const;
  bool UsesMinibatch() const { return parts_.norm != nullptr && mode_ != NnetMode::kScoring; }

  Parts parts_;
  NnetMode mode_;
  float floor_;
  CuMatrix<float> columns_;
  CuArray<kernels::TwoSums> sums_;
};

}  // namespace doppio::detail::nnet3
