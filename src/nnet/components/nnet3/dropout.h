/// The components of nnet3 that multiply by a random mask in training.
#pragma once

#include "kernels/training/activation.h"
#include "nnet/components/nnet3/fields.h"

namespace doppio::detail::nnet3 {

/// One node's mask. Rows with equal keys share their numbers.
class Mask : public NodeMemo {
 public:
  Mask(const kernels::MaskRule& rule, const std::vector<RowLabel>& keys, int32 dim);

  void Draw();
  /// Each row's factors, less 1.
  SharedRows<float> Changes() const { return {changes_.View(), row_of_.Data()}; }

 private:
  kernels::MaskRule rule_;
  CuArray<int32> row_of_;
  CuArray<Int32Pair> keys_;  ///< the sequence and the time of each row of changes_
  CuMatrix<float> changes_;
};

class Masking : public SameWidth, public StoredTestMode {
 public:
  bool IsIdentity(NnetMode mode) const override {
    return mode == NnetMode::kTraining ? Rule().proportion == 0 : MeanFactor() == 1;
  }
  /// A Mask, in training.
  std::unique_ptr<NodeMemo> NewMemo(NnetMode mode, const std::vector<RowLabel>& in,
                                    const std::vector<RowLabel>& out) const override;
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;

 protected:
  virtual kernels::MaskRule Rule() const = 0;
  /// The frames that share their numbers; 0 for a whole sequence.
  virtual int32 Period() const { return 1; }
  /// What stands in for the mask outside training.
  virtual float MeanFactor() const { return 1; }
};

/// Zeroes single elements, or whole frames.
class Dropout : public Masking {
 public:
  static constexpr std::string_view kType = "DropoutComponent";
  void Visit(Fields& fields);

 private:
  kernels::MaskRule Rule() const override;
  float MeanFactor() const override { return 1 - proportion_; }

  float proportion_ = 0;
  bool per_frame_ = false;
};

/// Its mask holds for many frames. With a SpecAugment proportion it zeroes bands of columns.
class GeneralDropout : public Masking {
 public:
  static constexpr std::string_view kType = "GeneralDropoutComponent";
  void Visit(Fields& fields);

 private:
  kernels::MaskRule Rule() const override;
  int32 Period() const override { return period_; }

  int32 block_dim_ = 0;
  int32 period_ = 0;
  float proportion_ = 0.5F;
  float band_proportion_ = 0;
  int32 bands_ = 1;
  bool is_continuous_ = false;
};

/// Zeroes runs of frames.
class SpecAugmentTimeMask : public Masking {
 public:
  static constexpr std::string_view kType = "SpecAugmentTimeMaskComponent";
  void Visit(Fields& fields);

 private:
  kernels::MaskRule Rule() const override {
    return {kernels::MaskRule::kRuns, proportion_, 1, longest_};
  }

  float proportion_ = 0.25F;
  int32 longest_ = 10;
};

}  // namespace doppio::detail::nnet3
