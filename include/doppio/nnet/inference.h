/// Computing a net's outputs for batches of utterances.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "doppio/nnet/nnet.h"

namespace doppio {

/// Those from `frame_subsampling_factor` on are the flags of Kaldi's nnet3-compute.
struct DOPPIO_API InferenceOptions {
  /// Whether an utterance's first and last frames stand in for the context beyond its ends. If not,
  /// its output is shorter by the two contexts, and may be empty.
  bool pad_input = true;
  /// If given, nnet2's outputs are divided by these, and each row is scaled to a sum of 1. nnet3's
  /// outputs are logarithms, and those of the priors are subtracted.
  Vector<float> priors{};
  bool apply_log = false;  ///< log max(y, 1e-20)

  int32 frame_subsampling_factor = 1;  ///< only every so many frames have an output
  float acoustic_scale = 1;            ///< multiplies the outputs, after the priors
  bool apply_exp = false;
  /// The frames for each row of an utterance's i-vectors; 0 if it has a single one.
  int32 online_ivector_period = 0;

  // These matter only with online i-vectors, or to a net that sees where its input ends.
  int32 frames_per_chunk = 50;
  int32 extra_left_context = 0;
  int32 extra_right_context = 0;
  std::optional<int32> extra_left_context_initial{};  ///< for an utterance's first chunk
  std::optional<int32> extra_right_context_final{};   ///< for its last
};

/// The flags of Kaldi's nnet3-xvector-compute.
struct DOPPIO_API XvectorOptions {
  int32 chunk_size = -1;  ///< in frames; -1 takes each utterance whole
  int32 min_chunk_size = 100;
  bool pad_input = true;  ///< whether a shorter chunk is padded to that size, or dropped
};

/// Runs a net on many utterances at once, and plans each shape of batch only once. The net must
/// outlive it, and not change.
class DOPPIO_API Inference {
 public:
  Inference(const Nnet& nnet, const InferenceOptions& options);
  Inference(const Inference&) = delete;
  Inference& operator=(const Inference&) = delete;
  ~Inference();

  /// Returns the net's outputs for each utterance. Give it many thousands of frames in all, to fill
  /// a GPU. If the net takes i-vectors, each utterance needs a matrix of them, one in each row.
  std::vector<Matrix<float>> Compute(const std::vector<Matrix<float>>& utterances,
                                     const std::vector<Matrix<float>>& ivectors = {});
  /// The same with features and outputs that stay on the device.
  std::vector<CuMatrix<float>> ComputeOnDevice(const std::vector<CuMatrix<float>>& utterances,
                                               const std::vector<Matrix<float>>& ivectors = {});

  /// Throws what Compute would for such an utterance, whose `ivectors` may be empty.
  void Check(int32 frames, int32 dim, const MatrixBase<float>& ivectors) const;

  /// Returns for each utterance the mean over its chunks of the output at time 0. The vector is
  /// empty if the utterance is too short.
  std::vector<Vector<float>> ComputeXvectors(const std::vector<Matrix<float>>& utterances,
                                             const XvectorOptions& options = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace doppio
