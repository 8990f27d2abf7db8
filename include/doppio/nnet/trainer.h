/// Training a net, with checkpoints from which a broken run resumes.
#pragma once

#include <functional>
#include <memory>

#include "doppio/nnet/cluster.h"
#include "doppio/nnet/evaluation.h"
#include "doppio/nnet/training-options.h"

namespace doppio {

struct DOPPIO_API TrainingPlan {
  int64 utterances;
  int64 frames;
  int32 classes;
  int32 sample_rate;  ///< 0 for a table of features
  int64 parameters;   ///< now; the net may yet grow
  int32 epochs;
  int32 iterations;
  int32 iterations_done;  ///< by an earlier process that this one resumes
  bool finished;          ///< whether that process wrote the model too
};

struct DOPPIO_API EpochReport {
  int32 epoch;          ///< from 1
  float learning_rate;  ///< of its last iteration
  double objective;     ///< the running mean of the frames' log probabilities
  double frames_per_second;
  std::optional<Evaluation> valid;
};

/// Callbacks for a run's progress. Either may be left empty, and only rank 0 calls them. An
/// exception from one ends the run as any other does: it can be resumed.
struct DOPPIO_API TrainingObserver {
  std::function<void(double share_done)> on_progress;
  /// Comes after the epoch's checkpoint, which a recogniser's very short epochs may go without.
  std::function<void(const EpochReport&)> on_epoch;
};

/// A training run, where the Cu classes live. It calls SeedRandom. The same options, data, machine
/// and device give the same model, however often the run is broken off.
class DOPPIO_API Trainer {
 public:
  /// Reads and checks the data. If `exp_dir` has a checkpoint it goes on from there, or throws if
  /// the options or the data differ. With a cluster, which must outlive it, every rank must make
  /// the same calls.
  Trainer(const TrainingOptions& options, const std::filesystem::path& exp_dir,
          const Cluster* cluster = nullptr);
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;
  ~Trainer();

  TrainingPlan Plan() const;

  /// Does what is left, and writes the model to `exp_dir` unless it is there. Call it once.
  Classifier Run(const TrainingObserver& observer = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace doppio
