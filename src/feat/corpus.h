#pragma once

#include <optional>

#include "doppio/io/data-dir.h"
#include "doppio/matrix/matrix.h"

namespace doppio::detail {

/// The features of a data directory: default MFCCs, normalised in mean and variance by speaker.
struct Corpus {
  int32 sample_rate = 0;
  std::vector<Utterance> utterances;  ///< those long enough for a frame; at least one
  std::vector<int32> starts;          ///< the first row of each, and then the number of rows
  Matrix<float> features;
};

/// All recordings must have one sample rate: the model's, if that is given.
Corpus ComputeCorpus(const DataDir& dir, std::optional<int32> model_rate);

}  // namespace doppio::detail
