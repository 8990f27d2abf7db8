/// Running a net over frames on disk, and adding up its objective and accuracy.
#pragma once

#include "doppio/nnet/evaluation.h"
#include "nnet/data/data-set.h"
#include "nnet/train/history.h"

namespace doppio::detail {

/// Throws unless the net has an output for each label, in nnet2 its probability, and takes the
/// features of audio if there is a sample rate.
DOPPIO_INTERNAL void CheckIsClassifier(const Classifier& classifier);

/// A copy of an nnet2 net without its dropout; nothing if it has none.
std::optional<Nnet> WithoutDropout(const Nnet& nnet);

/// If not, the outputs are scores, whose softmax gives them.
bool GivesProbabilities(const Nnet& nnet);

struct Scores {
  int64 frames = 0;
  Objective objective;
  double correct = 0;  ///< the weight of the targets whose class has the largest output
  Vector<double> output_sum;
  Confusion confusion;
  /// For each run of pieces of one utterance: the class with the largest sum of logarithms.
  std::vector<int32> decisions;

  Accuracy ToAccuracy() const {
    return {objective.Mean(), Objective{correct, objective.weight}.Mean(), std::nullopt, confusion};
  }
};

/// Scores the frames of those pieces, with dropout off. Throws DivergenceError if an output is not
/// finite.
Scores ScorePieces(const Nnet& nnet, const FramesOnDisk& on_disk, std::span<const int32> pieces);

/// Scores a data set, which must have a single shard.
Evaluation EvaluateSet(const Classifier& classifier, const DataSet& set);

}  // namespace doppio::detail
