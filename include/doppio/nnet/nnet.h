/// A feed-forward net, in the format of Kaldi's nnet2 or nnet3.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "doppio/nnet/component.h"

namespace doppio {

namespace detail {
class NetParts;
struct NodeGraph;
}  // namespace detail

/// nnet3's nets are graphs of components, and nnet2's are chains. It lives where the Cu classes do.
class DOPPIO_API Nnet {
 public:
  Nnet();
  Nnet(Nnet&& other) noexcept;
  Nnet& operator=(Nnet&& other) noexcept;
  ~Nnet();

  /// From the config file of Kaldi's nnet-init or nnet3-init. Weights are drawn with SetRandn.
  static Nnet FromConfig(const std::filesystem::path& path);
  /// Reads such a config from a stream. The path is for messages, and for the files that it names.
  static Nnet FromConfig(std::istream& in, const std::filesystem::path& path);

  /// For nnet2: adds the component that one line of a config describes. Files that it names are
  /// looked for under the working directory, then under `folder`.
  void Append(std::string_view config_line, const std::filesystem::path& folder = {});
  /// For nnet3: adds a config's components and nodes, which replace those of the same names. After
  /// an error the net is as it was.
  void ApplyConfig(std::istream& in, const std::filesystem::path& path);

  /// Kaldi's raw net, after the binary marker if there is one. Read also takes the net out of an
  /// acoustic model of nnet3.
  void Read(std::istream& in, bool binary);
  void Write(std::ostream& out, bool binary) const;

  NnetFormat Format() const { return graph_ == nullptr ? NnetFormat::kNnet2 : NnetFormat::kNnet3; }
  int32 NumComponents() const { return static_cast<int32>(components_.size()); }
  /// The widths of a frame going in and coming out, and of an i-vector; 0 for what the net lacks.
  /// In nnet3 they are those of the nodes input, output and ivector.
  int32 InputDim() const;
  int32 OutputDim() const;
  int32 IvectorDim() const;
  /// The frames that an output needs on each side of its own.
  int32 LeftContext() const { return left_context_; }
  int32 RightContext() const { return right_context_; }
  /// The period with which the net's reading of frames repeats; usually 1.
  int32 Modulus() const;

  /// The number of parameters that training changes.
  int64 NumParameters() const { return parameters_; }

  /// What Kaldi's raw-nnet-info or nnet3-info prints.
  std::string Info() const;

  /// The outputs for one utterance, a row for each frame. The first and last frames stand in for
  /// the context beyond its ends. If the net takes i-vectors, each frame has its own appended.
  /// Inference has more options, and is faster for many utterances.
  CuMatrix<float> Compute(const CuMatrixBase<float>& features) const;

 private:
  friend class detail::NetParts;

  std::vector<std::unique_ptr<Component>> components_;
  std::unique_ptr<detail::NodeGraph> graph_;  ///< null for nnet2
  int64 parameters_ = 0;
  int32 left_context_ = 0;
  int32 right_context_ = 0;
};

}  // namespace doppio
