/// All of a run that depends on its objective: the data, the first net, the steps and the scores.
#pragma once

#include <functional>
#include <iosfwd>

#include "doppio/base/random.h"
#include "doppio/nnet/cluster.h"
#include "doppio/nnet/evaluation.h"
#include "nnet/data/data-set.h"
#include "nnet/optim/schedule.h"
#include "nnet/train/experiment-dir.h"
#include "nnet/train/history.h"

namespace doppio::detail {

/// A constructor checks what is quick to check. The calls then come in the order below, and every
/// rank makes them, apart from Validate and AddFiles.
class Task {
 public:
  /// What one rank did in an iteration.
  struct Trained {
    Objective objective;
    int64 frames = 0;
  };
  using Progress = std::function<void(double share_done)>;

  Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// Whether it makes MFCCs, and so needs to be told how those are normalised.
  virtual bool TakesCmvn() const { return false; }
  virtual void ReadData(const ReadOptions& read, std::optional<Cmvn> cmvn) = 0;

  /// With what the data have settled.
  virtual const TrainingOptions& Options() const = 0;
  virtual const Schedule& Plan() const = 0;
  virtual DataSummary TrainingData() const = 0;
  /// Only rank 0 has any.
  virtual std::optional<DataSummary> ValidationData() const = 0;
  virtual Classifier& Model() = 0;

  /// For a new run: gives the model its first net, or readies that of a file.
  virtual void MakeFirstNet() = 0;
  /// Comes when the model has the net to train.
  virtual void Begin() = 0;
  /// Adds to the model what is saved beside it.
  virtual void AddFiles(const ExperimentDir& /*dir*/) {}

  /// The optimiser's state, in binary.
  virtual void Read(std::istream& in) = 0;
  virtual void Write(std::ostream& out) const = 0;

  /// Trains on this rank's shard, at the schedule's rate times `rate_factor`. Throws
  /// DivergenceError if the objective is not finite.
  virtual Trained Train(int32 x, float rate_factor, const Progress& progress) = 0;
  /// Scores the validation data, if there are any.
  virtual std::optional<Evaluation> Validate() = 0;

  /// Replaces the net's statistics by those of a sample of the shard.
  virtual void MeasureStatistics() = 0;
  /// Completes the model. If `scores`, returns how it does on the validation data, or else on a
  /// sample of the training data.
  virtual std::optional<Evaluation> Finish(bool scores) = 0;
};

/// Training on a class for each frame. The options and the cluster must outlive it.
std::unique_ptr<Task> NewFrameTask(const TrainingOptions& options, const Cluster& cluster);
/// Training a recogniser on transcripts. The cluster must outlive it.
std::unique_ptr<Task> NewCtcTask(const TrainingOptions& options, const Cluster& cluster);

/// Each use of random numbers has its own seed, so a resumed run draws the same.
enum class SeedPurpose : uint64 { kShuffling = 1, kGrowth, kDropout };
inline uint64 SeedFor(SeedPurpose purpose, uint64 srand, int32 rank, int32 iteration) {
  return RandomStream{srand, static_cast<uint64>(purpose) << 32 | static_cast<uint64>(rank)}
      .At(iteration)
      .low;
}

}  // namespace doppio::detail
