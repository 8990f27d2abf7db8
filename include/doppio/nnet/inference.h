/// Computing a net's outputs for batches of utterances.
#pragma once

#include <memory>
#include <vector>

#include "doppio/nnet/nnet.h"

namespace doppio {
namespace detail {
class SlidingNet;
}

struct DOPPIO_API InferenceOptions {
  /// Whether an utterance's first and last frames stand in for the context beyond its ends. If not,
  /// its output is shorter by the two contexts, and may be empty.
  bool pad_input = true;
  /// If given, the outputs are divided by these, and each row is scaled to a sum of 1.
  Vector<float> priors{};
  bool apply_log = false;  ///< log max(y, 1e-20)
};

/// Runs a net, which must outlive it, on many utterances at once.
class DOPPIO_API Inference {
 public:
  Inference(const Nnet& nnet, const InferenceOptions& options);
  Inference(const Inference&) = delete;
  Inference& operator=(const Inference&) = delete;
  ~Inference();

  /// Returns the net's outputs for each utterance. Give it some thousands of frames in all, to fill
  /// a GPU.
  std::vector<Matrix<float>> Compute(const std::vector<Matrix<float>>& utterances);

 private:
  void Finish(CuMatrixBase<float>* outputs) const;

  const Nnet& nnet_;
  bool pad_input_;
  bool apply_log_;
  CuVector<float> inverse_priors_;
  std::unique_ptr<detail::SlidingNet> sliding_;
};

}  // namespace doppio
