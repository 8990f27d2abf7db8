/// Running a model of audio over stored utterances of any length, in bounded memory.
#pragma once

#include <map>

#include "doppio/nnet/inference.h"
#include "nnet/data/speech.h"

namespace doppio::detail {

/// Gives a model its input: the stored features, normalised as in its training.
class Normalizer {
 public:
  /// It keeps the first two. A speaker's statistics are those of these utterances.
  Normalizer(const Classifier& model, const FeatureStore& store, std::span<const Speech> speeches);

  /// The first and last frames stand in for those beyond.
  Matrix<float> Read(const Speech& speech, int32 first, int32 count) const;

 private:
  const std::string& GroupOf(const Speech& speech) const {
    return model_.normalized_by_speaker ? speech.speaker : speech.key;
  }

  const Classifier& model_;
  const FeatureStore& store_;
  std::map<std::string, Matrix<double>> stats_;
};

class SpeechScorer {
 public:
  /// The model must outlive it, and not change.
  explicit SpeechScorer(const Classifier& model);

  int32 Outputs(const Speech& speech) const {
    return static_cast<int32>(CeilDiv(speech.stored.frames, model_.frame_subsampling_factor));
  }

  /// Gives `take` each utterance's log probabilities in order, some rows at a time. Calls for
  /// different utterances come from several threads at once.
  using Take = std::function<void(size_t speech, const MatrixBase<float>& outputs, bool are_last)>;
  void Score(const FeatureStore& store, std::span<const Speech> speeches, const Take& take);

 private:
  void ToLogProbabilities(Matrix<float>* outputs) const;

  const Classifier& model_;
  std::optional<Nnet> without_dropout_;
  bool gives_probabilities_;
  Inference inference_;
};

}  // namespace doppio::detail
