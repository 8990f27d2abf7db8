/// The passes of the components that both formats have, which differ only in their fields.
#pragma once

#include "doppio/nnet/component.h"
#include "kernels/training/minibatch.h"

namespace doppio::detail {

// Each of these adds its name and its passes to a class that has the fields.

/// 1 / (1 + e^-x)
template <class Fields>
class SigmoidOn : public Fields {
 public:
  static constexpr std::string_view kType = "SigmoidComponent";
  using Fields::Fields;

  std::string_view Type() const override { return kType; }
  void Propagate(const Activations& data) const override { data.out.Sigmoid(data.in); }
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override {
    in_deriv->DiffSigmoid(data.out, out_deriv);
  }
};

template <class Fields>
class TanhOn : public Fields {
 public:
  static constexpr std::string_view kType = "TanhComponent";
  using Fields::Fields;

  std::string_view Type() const override { return kType; }
  void Propagate(const Activations& data) const override { data.out.Tanh(data.in); }
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override {
    in_deriv->DiffTanh(data.out, out_deriv);
  }
};

/// max(x, 0)
template <class Fields>
class RectifiedLinearOn : public Fields {
 public:
  static constexpr std::string_view kType = "RectifiedLinearComponent";
  using Fields::Fields;

  std::string_view Type() const override { return kType; }
  void Propagate(const Activations& data) const override { data.out.Floor(data.in, 0); }
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override {
    in_deriv->Heaviside(data.out);
    in_deriv->MulElements(out_deriv);
  }
};

/// Its outputs are at least 1e-20, so that their logarithms and inverses are finite.
template <class Fields>
class SoftmaxOn : public Fields {
 public:
  static constexpr std::string_view kType = "SoftmaxComponent";
  using Fields::Fields;

  std::string_view Type() const override { return kType; }
  void Propagate(const Activations& data) const override {
    data.out.SoftMaxPerRow(data.in);
    data.out.ApplyFloor(kernels::kLeastProbability);
  }
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override {
    in_deriv->DiffSoftmaxPerRow(data.out, out_deriv);
  }
};

}  // namespace doppio::detail
