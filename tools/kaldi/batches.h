/// Gathering a table's utterances into the batches that Inference takes.
#pragma once

#include <functional>

#include "doppio/nnet/inference.h"
#include "kaldi/kaldi-program.h"

namespace doppio::tools {

struct Batch {
  std::vector<std::string> keys;
  std::vector<Matrix<float>> features;
  std::vector<Matrix<float>> ivectors;
};

/// Gives an utterance's i-vectors, which may be empty; or nothing, if it is to be skipped.
using FindIvectors = std::function<std::optional<Matrix<float>>(const std::string& key)>;

/// Reads the features of the program's second argument, checks them, and calls `compute` for each
/// batch. `width` is the number of results for each frame, by which a batch's memory is bounded.
void ForEachBatch(KaldiProgram& program, const Nnet& nnet, const Inference& inference, int32 width,
                  const FindIvectors& find_ivectors,
                  const std::function<void(const Batch&)>& compute);

/// All of nnet-compute, nnet-am-compute and nnet3-compute that follows the reading of the net.
int ComputeOutputs(KaldiProgram& program, const Nnet& nnet, const InferenceOptions& options,
                   const FindIvectors& find_ivectors = {});

}  // namespace doppio::tools
