/// From stored utterances to words with times.
#pragma once

#include "doppio/nnet/recognizer.h"
#include "nnet/decode/lexicon.h"
#include "nnet/decode/speech-scorer.h"

namespace doppio::detail {

class Transcriber {
 public:
  /// The model must outlive it, and not change.
  Transcriber(const Classifier& model, RecognizerOptions options);

  std::vector<Transcript> Transcribe(const FeatureStore& store, std::span<const Speech> speeches);
  /// Those that cannot be aligned go to the options' on_failure, and have no value.
  std::vector<std::optional<Transcript>> Align(const FeatureStore& store,
                                               std::span<const Speech> speeches);

 private:
  std::vector<Transcript> Label(const FeatureStore& store, std::span<const Speech> speeches);
  std::vector<Emission> DecodeSentence(const MatrixBase<float>& outputs) const;
  std::vector<int32> SpellLoosely(const Speech& speech) const;
  /// A word is each run of letters.
  Transcript TranscriptOf(const Speech& speech, const std::vector<Emission>& path) const;
  double OutputSeconds() const { return kFrameSeconds * model_.frame_subsampling_factor; }

  const Classifier& model_;
  RecognizerOptions options_;
  SpeechScorer scorer_;
  std::optional<Alphabet> alphabet_;
  std::optional<Lexicon> lexicon_;  ///< from the first search on
};

/// Adds an utterance's transcript to an evaluation, and its errors too if that counts them.
void AddToEvaluation(const Speech& speech, const Transcript& said, Evaluation* evaluation);

}  // namespace doppio::detail
