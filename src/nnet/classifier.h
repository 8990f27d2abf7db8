#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "doppio/nnet/nnet.h"

namespace doppio {

/// A net that labels utterances, with all that is needed to apply it.
struct Classifier {
  Nnet nnet;
  std::vector<std::string> labels;  ///< one for each output
  int32 sample_rate = 0;
  bool normalized_by_speaker = false;  ///< whether the training data had utt2spk
};

/// Makes `dir` if need be, and throws unless files can be written there.
void PrepareModelDir(const std::filesystem::path& dir);

/// Writes final.raw, labels.txt and model.json; final.raw appears last. A model that is there
/// already moves to a new folder backup-N, whose path is returned.
std::optional<std::filesystem::path> SaveClassifier(const Classifier& classifier,
                                                    const std::filesystem::path& dir);

Classifier LoadClassifier(const std::filesystem::path& dir);

namespace detail {

/// Throws unless the net takes our features and gives the probabilities of that many labels.
void CheckIsClassifier(const Nnet& nnet, size_t labels);

}  // namespace detail
}  // namespace doppio
