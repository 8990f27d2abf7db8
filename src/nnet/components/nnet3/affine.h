/// The components of nnet3 that compute y = W x + b.
#pragma once

#include "doppio/nnet/online-preconditioner.h"
#include "nnet/components/affine-map.h"
#include "nnet/components/nnet3/fields.h"

namespace doppio::detail::nnet3 {

/// The options of a layer's two preconditioners.
struct NaturalGradientOptions {
  /// Takes the ranks from a config, for a W of that shape.
  void TakeRanks(ConfigLine* config, int32 rows, int32 cols, int32 most_in = 20);
  /// The tokens <AlphaInOut> and <RankInOut>, and the keys of the alphas.
  void VisitAlphas(Fields& fields);
  void VisitRanks(Fields& fields);

  OnlinePreconditioner::Options In() const { return {rank_in, period, history, alpha_in}; }
  OnlinePreconditioner::Options Out() const { return {rank_out, period, history, alpha_out}; }

  bool used = true;
  int32 rank_in = 0;
  int32 rank_out = 0;
  int32 period = 4;
  float history = 2000;
  float alpha_in = 4;
  float alpha_out = 4;
};

/// Training does not change it.
class FixedAffine : public AffineMap {
 public:
  static constexpr std::string_view kType = "FixedAffineComponent";
  virtual void Visit(Fields& fields);

 protected:
  /// <LinearParams> and <BiasParams> of a file.
  void VisitStoredParams(Fields& fields, bool may_lack_bias = false);
};

/// It learns by the plain gradient, and is the base of those that use natural gradient.
class Affine : public FixedAffine {
 public:
  static constexpr std::string_view kType = "AffineComponent";
  void Visit(Fields& fields) override;

  CuSubMatrix<float> Parameters() const override { return Params(); }
  std::string Info() const override;

  /// Unless it is 0, training keeps W near a semi-orthogonal matrix: times this factor if that is
  /// positive, and else times any.
  float OrthonormalConstraint() const { return constraint_; }
  const NaturalGradientOptions& NaturalGradient() const { return natural_; }

 protected:
  enum BiasKeys { kNoBias, kStddev, kStddevAndMean };
  /// Draws the weights for `taps` frames of input-dim columns.
  void Draw(ConfigLine* config, BiasKeys bias, int64 taps = 1);
  void DrawOrRead(ConfigLine* config, BiasKeys bias);
  void VisitSharedAlpha(Fields& fields);

  bool is_gradient_ = false;
  float constraint_ = 0;
  NaturalGradientOptions natural_;
};

class NaturalGradientAffine : public Affine {
 public:
  static constexpr std::string_view kType = "NaturalGradientAffineComponent";
  void Visit(Fields& fields) override;
};

/// It has no bias.
class Linear : public Affine {
 public:
  static constexpr std::string_view kType = "LinearComponent";
  void Visit(Fields& fields) override;
};

/// Its x is several frames side by side.
class Tdnn : public Affine {
 public:
  static constexpr std::string_view kType = "TdnnComponent";
  void Visit(Fields& fields) override;

  int32 InputDim() const override {
    return Weights().NumRows() / static_cast<int32>(offsets_.size());
  }
  std::vector<Tap> Taps() const override;
  std::string Info() const override;

 private:
  std::vector<int32> offsets_;
};

}  // namespace doppio::detail::nnet3
