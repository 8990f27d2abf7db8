#pragma once

#include <functional>

#include "doppio/nnet/evaluation.h"

namespace doppio {

struct TrainingOptions {
  /// Scored after each epoch, if given. It has no effect on the model.
  std::filesystem::path valid;
  /// In the format of Kaldi's nnet-init. The default net has two p-norm layers of 800 to 160 on 15
  /// frames, and trains with online natural gradient.
  std::filesystem::path nnet_config;
  int32 epochs = 10;
  int32 minibatch_size = 128;
  /// For each frame. The rate falls geometrically from the first epoch to the last.
  float initial_learning_rate = 0.001F;
  std::optional<float> final_learning_rate;  ///< by default a tenth of the initial one
  uint64 srand = 0;
  Pipes pipes = Pipes::kNone;  ///< kAll runs the commands of a wav.scp
};

struct TrainingSize {
  int64 utterances;
  int64 frames;
  int64 labels;
  int64 parameters;
  int32 sample_rate;
};

struct EpochReport {
  int32 epoch;  ///< from 1
  float learning_rate;
  double objective;  ///< the running mean of the frames' log probabilities
  double frames_per_second;
  std::optional<Evaluation> valid;
};

/// Any of these may be left empty.
struct TrainingObserver {
  std::function<void(const TrainingSize&)> on_start;
  std::function<void(double share_done)> on_progress;
  std::function<void(const EpochReport&)> on_epoch;
};

/// Trains on a Kaldi data directory with utt2label, where the Cu classes live. It calls SeedRandom,
/// and the same seed, machine and device give the same model.
Classifier TrainClassifier(const std::filesystem::path& data_dir, const TrainingOptions& options,
                           const TrainingObserver& observer = {});

}  // namespace doppio
