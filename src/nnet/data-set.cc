#include "doppio/nnet/data-set.h"

#include <map>

#include "doppio/base/check.h"
#include "doppio/base/log.h"
#include "doppio/base/text.h"

namespace doppio::detail {

DataSet::DataSet(const DataDir& dir, const Classifier& classifier) {
  std::map<std::string, int32> class_of;
  for (const std::string& label : classifier.labels) class_of.emplace(label, class_of.size());
  for (const Utterance& utterance : dir.utterances) {
    if (!dir.has_labels || class_of.contains(utterance.label)) continue;
    Fail("{}: the label {} is not among the {} of the training data", utterance.label_place,
         Quote(utterance.label), class_of.size());
  }
  if (dir.has_speakers != classifier.normalized_by_speaker) {
    Warn(
        fmt::format("{} has {} utt2spk, unlike the training data; its features are normalised "
                    "differently, which costs accuracy",
                    dir.path.string(), dir.has_speakers ? "an" : "no"));
  }

  Corpus corpus = ComputeCorpus(
      dir, classifier.sample_rate == 0 ? std::nullopt : std::optional(classifier.sample_rate));
  sample_rate_ = corpus.sample_rate;
  utterances_ = std::move(corpus.utterances);
  frames_.features = corpus.features;
  frames_.starts = std::move(corpus.starts);
  for (size_t i = 0; dir.has_labels && i < utterances_.size(); ++i) {
    frames_.classes.resize(frames_.starts[i + 1], class_of.at(utterances_[i].label));
  }
}

Evaluation DataSet::Evaluate(const Classifier& classifier) const {
  const Scores scores = ScoreFrames(frames_, classifier.nnet);
  Evaluation evaluation{frames_.features.NumRows(), {}, {}};
  int64 correct = 0;
  for (size_t i = 0; i < utterances_.size(); ++i) {
    const std::string& label = classifier.labels[scores.decisions[i]];
    evaluation.predictions.push_back({utterances_[i].id, label});
    correct += label == utterances_[i].label ? 1 : 0;
  }
  if (!frames_.classes.empty()) {
    const auto frames = static_cast<double>(evaluation.frames);
    evaluation.accuracy = {scores.log_probability / frames,
                           static_cast<double>(scores.frames_correct) / frames, correct};
  }
  return evaluation;
}

}  // namespace doppio::detail
