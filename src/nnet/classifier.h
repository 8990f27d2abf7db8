#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "doppio/nnet/acoustic-model.h"

namespace doppio {

/// A trained net, with all that is needed to apply it.
struct Classifier : AcousticModel {
  std::vector<std::string> labels;     ///< one for each output
  int32 sample_rate = 0;               ///< 0 if it was trained on a table of features
  bool normalized_by_speaker = false;  ///< whether the training data had utt2spk
};

/// Writes labels.txt and model.json; priors.vec and final.mdl if it has what they need; and last
/// final.raw. A model that is there already moves to a new folder backup-N, whose path is returned.
std::optional<std::filesystem::path> SaveClassifier(const Classifier& classifier,
                                                    const std::filesystem::path& dir);

/// It leaves out the transition model.
Classifier LoadClassifier(const std::filesystem::path& dir);

}  // namespace doppio
