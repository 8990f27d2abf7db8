/// The components of nnet2 that compute y = W x + b.
#pragma once

#include <memory>

#include "doppio/nnet/online-preconditioner.h"
#include "nnet/components/affine-map.h"
#include "nnet/optim/preconditioner.h"

namespace doppio::detail {

/// An affine component that training does not change.
class DOPPIO_INTERNAL FixedAffineComponent : public AffineMap {
 public:
  static constexpr std::string_view kType = "FixedAffineComponent";
  explicit FixedAffineComponent(const CuMatrixBase<float>& params) { SetParams(params); }
  explicit FixedAffineComponent(ConfigLine* config);
  explicit FixedAffineComponent(FieldReader* in);

  std::string_view Type() const override { return kType; }
  void WriteFields(std::ostream& out, bool binary) const override;

 protected:
  FixedAffineComponent() = default;
};

/// [W b] += rate G' A, with A = [X 1] and G the output's derivative, both preconditioned.
struct UpdateRule {
  std::unique_ptr<Preconditioner> input;  ///< both null, or neither
  std::unique_ptr<Preconditioner> output;
  float max_change = 0;  ///< a step's limit is this + rows * max_change_per_row; 0 is none
  float max_change_per_row = 0;
};

/// The base of the affine components that training changes.
class DOPPIO_INTERNAL TrainableComponent : public FixedAffineComponent {
 public:
  TrainableComponent(const CuMatrixBase<float>& params, float rate);
  explicit TrainableComponent(ConfigLine* config);
  explicit TrainableComponent(FieldReader* in);

  std::string Info() const override;
  void WriteFields(std::ostream& out, bool binary) const override;

  CuSubMatrix<float> Parameters() const override { return Params(); }

  virtual UpdateRule NewRule() const = 0;
};

/// Plain stochastic gradient ascent.
class AffineComponent : public TrainableComponent {
 public:
  static constexpr std::string_view kType = "AffineComponent";
  using TrainableComponent::TrainableComponent;
  explicit AffineComponent(FieldReader* in);

  std::string_view Type() const override { return kType; }
  void WriteFields(std::ostream& out, bool binary) const override;
  UpdateRule NewRule() const override { return {}; }

 private:
  bool is_gradient_ = false;
};

/// The older natural gradient, which estimates anew from each minibatch.
class AffineComponentPreconditioned : public TrainableComponent {
 public:
  static constexpr std::string_view kType = "AffineComponentPreconditioned";
  explicit AffineComponentPreconditioned(ConfigLine* config);
  explicit AffineComponentPreconditioned(FieldReader* in);

  std::string_view Type() const override { return kType; }
  std::string Info() const override;
  void WriteFields(std::ostream& out, bool binary) const override;
  UpdateRule NewRule() const override;

 private:
  float alpha_;
  float max_change_;
};

/// Online natural gradient, with a limit on the size of each step.
class AffineComponentPreconditionedOnline : public TrainableComponent {
 public:
  static constexpr std::string_view kType = "AffineComponentPreconditionedOnline";
  explicit AffineComponentPreconditionedOnline(ConfigLine* config);
  explicit AffineComponentPreconditionedOnline(FieldReader* in);

  std::string_view Type() const override { return kType; }
  std::string Info() const override;
  void WriteFields(std::ostream& out, bool binary) const override;
  UpdateRule NewRule() const override;

 private:
  OnlinePreconditioner::Options OptionsFor(int32 rank) const {
    return {rank, update_period_, num_samples_history_, alpha_};
  }

  int32 rank_in_;
  int32 rank_out_;
  int32 update_period_;
  float num_samples_history_;
  float alpha_;
  float max_change_per_sample_;
};

}  // namespace doppio::detail
