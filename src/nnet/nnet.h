#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio {

namespace detail {
class Component;
class TrainableComponent;
}  // namespace detail

/// A chain of components, as in Kaldi's nnet2. It lives where the Cu classes do.
class Nnet {
 public:
  Nnet();
  Nnet(Nnet&& other) noexcept;
  Nnet& operator=(Nnet&& other) noexcept;
  ~Nnet();

  /// From the config file of Kaldi's nnet-init. Weights are drawn with SetRandn.
  static Nnet FromConfig(const std::filesystem::path& path);

  /// Adds the component that one such line describes. Files that it names are looked for under
  /// the working directory, then under `folder`.
  void Append(std::string_view config_line, const std::filesystem::path& folder = {});

  /// Kaldi's raw net, after the binary marker if there is one.
  void Read(std::istream& in, bool binary);
  void Write(std::ostream& out, bool binary) const;

  /// Both 0 for a net with no components.
  int32 InputDim() const;
  int32 OutputDim() const;

  /// Those that training changes.
  int64 NumParameters() const;

  /// The outputs for one utterance, a row for each frame. The first and last frames stand in for
  /// the context beyond its ends.
  CuMatrix<float> Compute(const CuMatrixBase<float>& features) const;

  /// Not part of the public interface.
  const std::vector<std::unique_ptr<detail::Component>>& Components() const { return components_; }
  std::vector<detail::TrainableComponent*> Trainable() const;

 private:
  void Add(std::unique_ptr<detail::Component> component);

  std::vector<std::unique_ptr<detail::Component>> components_;
};

}  // namespace doppio
