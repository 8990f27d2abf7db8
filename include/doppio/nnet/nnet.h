/// A feed-forward net in the format of Kaldi's nnet2.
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
class NetParts;
}  // namespace detail

/// A chain of components, as in Kaldi's nnet2. It lives where the Cu classes do.
class DOPPIO_API Nnet {
 public:
  Nnet();
  Nnet(Nnet&& other) noexcept;
  Nnet& operator=(Nnet&& other) noexcept;
  ~Nnet();

  /// From the config file of Kaldi's nnet-init. Weights are drawn with SetRandn.
  static Nnet FromConfig(const std::filesystem::path& path);
  /// Reads such a config from a stream. The path is for messages, and for the files that it names.
  static Nnet FromConfig(std::istream& in, const std::filesystem::path& path);

  /// Adds the component that one such line describes. Files that it names are looked for under
  /// the working directory, then under `folder`.
  void Append(std::string_view config_line, const std::filesystem::path& folder = {});

  /// Kaldi's raw net, after the binary marker if there is one.
  void Read(std::istream& in, bool binary);
  void Write(std::ostream& out, bool binary) const;

  int32 NumComponents() const { return static_cast<int32>(components_.size()); }
  /// The widths of a frame going in and coming out; 0 for a net with no components.
  int32 InputDim() const;
  int32 OutputDim() const;
  /// The frames that an output needs on each side of its own.
  int32 LeftContext() const { return left_context_; }
  int32 RightContext() const { return right_context_; }

  /// The number of parameters that training changes.
  int64 NumParameters() const { return parameters_; }

  /// What Kaldi's raw-nnet-info prints.
  std::string Info() const;

  /// The outputs for one utterance, a row for each frame. The first and last frames stand in for
  /// the context beyond its ends.
  CuMatrix<float> Compute(const CuMatrixBase<float>& features) const;

 private:
  friend class detail::NetParts;

  void Add(std::unique_ptr<detail::Component> component);

  std::vector<std::unique_ptr<detail::Component>> components_;
  int64 parameters_ = 0;
  int32 left_context_ = 0;
  int32 right_context_ = 0;
};

}  // namespace doppio
