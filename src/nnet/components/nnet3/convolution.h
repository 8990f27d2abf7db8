/// The convolution over time and height (frequency) of CNN-TDNN-F nets.
#pragma once

#include "nnet/components/nnet3/affine.h"

namespace doppio::detail::nnet3 {

/// Column h * filters + f of a frame holds height h and filter f. The inputs of each output height
/// are gathered into a *patch*, and one product serves all patches.
class TimeHeightConvolution : public Component {
 public:
  static constexpr std::string_view kType = "TimeHeightConvolutionComponent";
  void Visit(Fields& fields);

  int32 InputDim() const override { return height_in_ * filters_in_; }
  int32 OutputDim() const override { return height_out_ * filters_out_; }
  std::vector<Tap> Taps() const override;
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  CuSubMatrix<float> Parameters() const override { return params_.RowRange(0, PatchDim() + 1); }
  void Gradient(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* gradient) const override;

 private:
  void VisitGeometry(Fields& fields);
  void TakeOffsets(ConfigLine* config);
  void CheckGeometry() const;
  void Draw(ConfigLine* config);
  void MapColumns();

  int32 PatchDim() const { return static_cast<int32>(offsets_.size()) * filters_in_; }
  /// Calls visit(first, count) for runs of rows whose patches take a bounded memory.
  template <class Visitor>
  void ForEachRun(int32 rows, Visitor visit) const;

  bool is_gradient_ = false;
  int32 filters_in_ = 0;
  int32 filters_out_ = 0;
  int32 height_in_ = 0;
  int32 height_out_ = 0;
  int32 subsampling_ = 1;
  Pairs offsets_;  ///< in time and height, sorted
  std::vector<int32> required_;
  CuMatrix<float> params_;  ///< the transpose of [W b]
  float max_memory_ = 200;
  float minibatches_history_ = 4;
  NaturalGradientOptions natural_;

  /// For each column of a frame's patches, that of the taps; -1 beyond the heights.
  CuArray<int32> sources_;
  /// The reverse, for each offset in height in turn.
  CuArray<int32> targets_;
};

}  // namespace doppio::detail::nnet3
