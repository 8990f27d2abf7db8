#pragma once

#include "doppio/io/pipes.h"
#include "doppio/nnet/classifier.h"

namespace doppio {

struct Accuracy {
  double objective = 0;       ///< the mean log probability of a frame's label
  double frame_accuracy = 0;  ///< from 0 to 1
  int64 utterances_correct = 0;
};

struct Prediction {
  std::string utterance;
  std::string label;  ///< the one with the largest sum of log probabilities over the frames
};

struct Evaluation {
  int64 frames = 0;
  std::vector<Prediction> predictions;  ///< sorted by utterance
  std::optional<Accuracy> accuracy;     ///< if the data have labels
};

/// Applies a classifier to a Kaldi data directory. With Pipes::kAll its wav.scp may have commands.
Evaluation Evaluate(const Classifier& classifier, const std::filesystem::path& data_dir,
                    Pipes pipes = Pipes::kNone);

/// Writes a line "utterance label" for each. The file appears whole or not at all.
void WritePredictions(const Evaluation& evaluation, const std::filesystem::path& path);

}  // namespace doppio
