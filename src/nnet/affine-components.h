/// The components that compute y = W x + b.
#pragma once

#include "doppio/nnet/component.h"
#include "doppio/nnet/online-preconditioner.h"

namespace doppio::detail {

/// Never trained.
class FixedAffineComponent : public Component {
 public:
  static constexpr std::string_view kType = "FixedAffineComponent";
  explicit FixedAffineComponent(ConfigLine* config);
  FixedAffineComponent(std::istream& in, bool binary);

  std::string_view Type() const override { return kType; }
  int32 InputDim() const override { return params_.NumRows() - 1; }
  int32 OutputDim() const override { return params_.NumCols(); }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  void WriteFields(std::ostream& out, bool binary) const override;

  /// The transpose of [W b], so that the bias is a row.
  const CuMatrix<float>& Params() const { return params_; }

 protected:
  FixedAffineComponent() = default;
  void ReadParams(std::istream& in, bool binary);

  CuSubMatrix<float> Weights() const { return params_.RowRange(0, InputDim()); }
  CuSubVector<float> Bias() const { return params_.Row(InputDim()); }

  CuMatrix<float> params_;
};

/// What the trained ones share: [W b] += rate G' A, with A = [X 1] and G the output's derivative,
/// both preconditioned as the type sees fit.
class TrainableComponent : public FixedAffineComponent {
 public:
  explicit TrainableComponent(ConfigLine* config);
  TrainableComponent(std::istream& in, bool binary);

  void WriteFields(std::ostream& out, bool binary) const override;

  /// For each frame: the objective is a sum over the minibatch, not a mean.
  void SetLearningRate(float rate) { learning_rate_ = rate; }

  /// Forgets what earlier minibatches taught it about the data.
  virtual void RestartPreconditioning() {}

  /// May overwrite `out_deriv`.
  void Update(const CuMatrixBase<float>& in, CuMatrixBase<float>* out_deriv);

 protected:
  /// Preconditions A and G in place, and returns the factor of G' A.
  virtual float Precondition(CuMatrixBase<float>* a, CuMatrixBase<float>* g, float rate) = 0;

 private:
  float learning_rate_;
};

/// Plain stochastic gradient ascent.
class AffineComponent : public TrainableComponent {
 public:
  static constexpr std::string_view kType = "AffineComponent";
  explicit AffineComponent(ConfigLine* config) : TrainableComponent(config) {}
  AffineComponent(std::istream& in, bool binary);

  std::string_view Type() const override { return kType; }
  void WriteFields(std::ostream& out, bool binary) const override;

 private:
  float Precondition(CuMatrixBase<float>* /*a*/, CuMatrixBase<float>* /*g*/, float rate) override {
    return rate;
  }

  bool is_gradient_ = false;
};

/// Online natural gradient, with a limit on the size of each step.
class AffineComponentPreconditionedOnline : public TrainableComponent {
 public:
  static constexpr std::string_view kType = "AffineComponentPreconditionedOnline";
  explicit AffineComponentPreconditionedOnline(ConfigLine* config);
  AffineComponentPreconditionedOnline(std::istream& in, bool binary);

  std::string_view Type() const override { return kType; }
  void WriteFields(std::ostream& out, bool binary) const override;
  void RestartPreconditioning() override;

 private:
  float Precondition(CuMatrixBase<float>* a, CuMatrixBase<float>* g, float rate) override;
  OnlinePreconditioner::Options OptionsFor(int32 rank) const {
    return {rank, update_period_, num_samples_history_, alpha_};
  }

  int32 rank_in_;
  int32 rank_out_;
  int32 update_period_;
  float num_samples_history_;
  float alpha_;
  float max_change_per_sample_;
  OnlinePreconditioner input_side_;
  OnlinePreconditioner output_side_;
};

}  // namespace doppio::detail
