/// The operations that the fusions put in the place of several.
#pragma once

#include "nnet/components/affine-map.h"
#include "nnet/components/nnet3/batch-norm.h"
#include "nnet/components/nnet3/dropout.h"
#include "nnet/graph/operations.h"

namespace doppio::detail {

/// An affine component whose input is views that lie side by side, with a product for each.
class BlockProduct : public Operation {
 public:
  enum Bias {
    kAdded,
    kLeftOut,      ///< there is none, or the next operation adds it
    kThroughOnes,  ///< the input is a single value, and extended
  };

  BlockProduct(Values* values, std::vector<Operand> blocks, int32 out, const AffineMap& map)
      : Operation(values, std::move(blocks), out),
        map_(map),
        bias_(map.HasBias() ? kAdded : kLeftOut) {}

  void Forward() override;
  void Backward() override;
  void Gradient(CuMatrixBase<float>* gradient) const override;

  const AffineMap& Map() const { return map_; }
  bool AddsBias() const { return bias_ == kAdded; }
  void SetBias(Bias bias) { bias_ = bias; }

 private:
  const AffineMap& map_;
  Bias bias_;
};

/// It reads x, and perhaps a bypass.
class FusedActivation : public Operation {
 public:
  /// `mask` is a Mask, or null.
  FusedActivation(Values* values, std::vector<Operand> reads, int32 out,
                  const nnet3::Activation::Parts& parts, NnetMode mode,
                  std::unique_ptr<NodeMemo> mask)
      : Operation(values, std::move(reads), out),
        parts_(parts),
        activation_((*values)[out].cols, parts, mode),
        mask_(static_cast<nnet3::Mask*>(mask.release())) {}

  void Forward() override;
  void Backward() override;

  const nnet3::Activation::Parts& Joined() const { return parts_; }

 private:
  SharedRows<float> Changes() const { return mask_ ? mask_->Changes() : SharedRows<float>{}; }

  nnet3::Activation::Parts parts_;
  nnet3::Activation activation_;
  std::unique_ptr<nnet3::Mask> mask_;
};

/// For scoring: a product and all of the activation after it. It reads x, and perhaps a bypass.
class WholeLayer : public Operation {
 public:
  WholeLayer(Values* values, std::vector<Operand> reads, int32 out, const AffineMap& map,
             const nnet3::Activation::Parts& parts)
      : Operation(values, std::move(reads), out),
        map_(map),
        activation_(map.OutputDim(), parts, NnetMode::kScoring) {}

  void Forward() override;

 private:
  const AffineMap& map_;
  nnet3::Activation activation_;
};

/// A map with no bias from shifted views of a wide matrix to a narrow one. All blocks of the
/// weights multiply the rows that any view has, so those are read once, and the shifted results are
/// added. The backward pass and the gradient likewise take one product each.
class ShiftedSum : public Operation {
 public:
  /// Block k starts at the row shifts[k] of `all`.
  ShiftedSum(Values* values, std::vector<Operand> blocks, Operand all, std::vector<int32> shifts,
             int32 out, const AffineMap& map, NnetMode mode);

  void Prepare() override;
  void Forward() override;
  void Backward() override;
  void Gradient(CuMatrixBase<float>* gradient) const override;

 private:
  int32 Width() const { return static_cast<int32>(shifts_.size()) * map_.OutputDim(); }
  void Multiply(const CuMatrixBase<float>& weights, CuMatrixBase<float>* products) const;

  Operand all_;
  std::vector<int32> shifts_;
  const AffineMap& map_;
  /// The blocks of the weights side by side, if those do not change.
  CuMatrix<float> fixed_weights_;
  // Otherwise: values for those, and for the products and then their derivatives.
  int32 weights_ = -1;
  int32 products_ = -1;
  CuArray<int32> shifts_on_device_;
};

/// nnet2's 2-norm of groups, and the normalisation after it.
class FusedPnorm : public Operation {
 public:
  using Operation::Operation;

  void Prepare() override;
  void Forward() override;
  void Backward() override;

 private:
  CuMatrix<float> norms_;
  CuMatrix<float> norms_deriv_;
};

}  // namespace doppio::detail
