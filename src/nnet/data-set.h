#pragma once

#include "doppio/feat/corpus.h"
#include "doppio/nnet/evaluation.h"
#include "doppio/nnet/frames.h"

namespace doppio::detail {

/// A data directory made ready for one classifier: features on the device, and labels as classes.
class DataSet {
 public:
  /// Takes the classifier's sample rate, or the data's if that is still 0.
  DataSet(const DataDir& dir, const Classifier& classifier);

  int32 SampleRate() const { return sample_rate_; }
  int64 NumUtterances() const { return std::ssize(utterances_); }
  const Frames& GetFrames() const { return frames_; }

  Evaluation Evaluate(const Classifier& classifier) const;

 private:
  int32 sample_rate_;
  std::vector<Utterance> utterances_;
  Frames frames_;
};

}  // namespace doppio::detail
