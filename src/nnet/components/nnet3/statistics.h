/// The two components that pool frames over time, as x-vector nets do.
#pragma once

#include "nnet/components/nnet3/fields.h"

namespace doppio::detail::nnet3 {

/// The base of both: it sums the rows of each output's window.
class WindowSum : public Component {
 public:
  int32 InputDim() const override { return input_dim_; }
  std::unique_ptr<NodeMemo> NewMemo(NnetMode mode, const std::vector<RowLabel>& in,
                                    const std::vector<RowLabel>& out) const override;

 protected:
  struct Ranges;
  static void SumForward(const Activations& data, const CuMatrixBase<float>& in,
                         CuMatrixBase<float>* sums);
  static void SumBackward(const Activations& data, const CuMatrixBase<float>& sums_deriv,
                          CuMatrixBase<float>* in_deriv);
  void VisitInput(Fields& fields);

  int32 input_dim_ = 0;
  int32 input_period_ = 1;
};

/// The sums of [1 x x^2] over each output period.
class StatisticsExtraction : public WindowSum {
 public:
  static constexpr std::string_view kType = "StatisticsExtractionComponent";
  void Visit(Fields& fields);

  int32 OutputDim() const override { return 1 + (has_squares_ ? 2 : 1) * input_dim_; }
  std::optional<PoolingWindow> Pooling() const override {
    return PoolingWindow{output_period_, input_period_, 0, output_period_ - input_period_, false};
  }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;

 private:
  int32 output_period_ = 1;
  bool has_squares_ = true;
};

/// Turns such sums, over a window, into the logarithm of the count, means and standard deviations.
class StatisticsPooling : public WindowSum {
 public:
  static constexpr std::string_view kType = "StatisticsPoolingComponent";
  void Visit(Fields& fields);

  int32 OutputDim() const override { return logs_ + input_dim_ - 1; }
  std::optional<PoolingWindow> Pooling() const override {
    return PoolingWindow{input_period_, input_period_, -left_, right_, true};
  }
  void Propagate(const Activations& data) const override;
  /// The counts get no derivative, since nothing can change them.
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;

 private:
  int32 left_ = 0;
  int32 right_ = 0;
  int32 logs_ = 0;
  bool gives_deviations_ = false;
  float variance_floor_ = 1e-10F;
};

}  // namespace doppio::detail::nnet3
