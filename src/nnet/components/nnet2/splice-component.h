/// The component that gives a net of nnet2 its context in time.
#pragma once

#include "doppio/nnet/component.h"

namespace doppio::detail {

/// Puts the frames at several time offsets side by side. The last const_dim columns of the input
/// are left out of that, and appended once.
class SpliceComponent : public Component {
 public:
  static constexpr std::string_view kType = "SpliceComponent";
  explicit SpliceComponent(ConfigLine* config);
  explicit SpliceComponent(FieldReader* in);

  std::string_view Type() const override { return kType; }
  int32 InputDim() const override { return input_dim_; }
  int32 OutputDim() const override { return output_dim_; }
  std::vector<Tap> Taps() const override;
  /// The taps do all the work.
  bool IsIdentity(NnetMode /*mode*/) const override { return true; }
  void Propagate(const Activations& data) const override;
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override;
  std::string Info() const override;
  void WriteFields(std::ostream& out, bool binary) const override;

 private:
  void Complete();
  int32 SplicedDim() const { return input_dim_ - const_dim_; }

  int32 input_dim_ = 0;
  std::vector<int32> context_;
  int32 const_dim_ = 0;
  int32 output_dim_ = 0;
};

}  // namespace doppio::detail
