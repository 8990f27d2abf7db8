/// Scoring a trained model on a set of utterances.
#pragma once

#include "doppio/io/pipes.h"
#include "doppio/nnet/classifier.h"
#include "doppio/nnet/data-source.h"
#include "doppio/nnet/error-rate.h"

namespace doppio {

/// The weight of the frames of each class, by the class that had the largest output. It is empty
/// beyond kMaxConfusedClasses.
using Confusion = std::vector<std::vector<double>>;
inline constexpr int32 kMaxConfusedClasses = 50;

struct DOPPIO_API Accuracy {
  double objective = 0;                     ///< the mean log probability of a frame's class
  double frame_accuracy = 0;                ///< from 0 to 1
  std::optional<int64> utterances_correct;  ///< if the classes are those of utt2label
  Confusion confusion;
};

/// A recogniser's errors.
struct DOPPIO_API ErrorRates {
  struct Utterance {
    std::string key;
    std::string reference;
    std::string hypothesis;
    Edits words;
  };
  static constexpr size_t kMostWorst = 10;

  Edits words;
  Edits characters;
  std::vector<Utterance> worst;  ///< those with the most wrong words, the worst first
};

struct DOPPIO_API Prediction {
  std::string utterance;
  /// The one with the largest sum of log probabilities over the frames; or a recogniser's words.
  std::string label;
};

struct DOPPIO_API Evaluation {
  int64 frames = 0;
  std::vector<Prediction> predictions;  ///< sorted by utterance, or in the order of the table
  std::optional<Accuracy> accuracy;     ///< if the data have targets
  std::optional<ErrorRates> errors{};   ///< in its place for a recogniser, if they have transcripts
};

/// With Pipes::kAll the source's tables and scp files may have commands. The frames pass through
/// the folder for temporary files. A recogniser searches as a Recognizer does by default.
DOPPIO_API Evaluation Evaluate(const Classifier& classifier, const DataSource& source,
                               Pipes pipes = Pipes::kNone);

/// Writes a line "utterance label" for each. The file appears whole or not at all, and "-" is
/// standard output.
DOPPIO_API void WritePredictions(const Evaluation& evaluation, const std::filesystem::path& path);

}  // namespace doppio
