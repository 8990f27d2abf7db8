/// One rank's share of a run. The Trainer calls it for each iteration, and it calls a StepRunner.
#pragma once

#include <functional>
#include <optional>

#include "doppio/nnet/cluster.h"
#include "nnet/data/shuffler.h"
#include "nnet/optim/schedule.h"
#include "nnet/train/checkpoint.h"
#include "nnet/train/step-runner.h"

namespace doppio::detail {

/// One rank's part in a run's iterations. Between them all ranks have the same net. Every rank must
/// make the same calls.
class RankTrainer {
 public:
  /// It keeps the references. `nnet` is as it was after the iterations that `from` has; with none,
  /// that is the first net.
  RankTrainer(const TrainingOptions& options, const Schedule& schedule, ChunkShape shape,
              const FramesOnDisk& shard, const Cluster& cluster, Nnet* nnet,
              const Checkpoint* from);

  /// Trains on the shard, and then makes one net of the ranks' nets. Now and then it gives
  /// `progress` the share that is done. Throws DivergenceError if anything is not finite.
  Iteration Iterate(int32 x, const std::function<void(double)>& progress);

  /// Writes the net, the sum of parameters and the optimisers' states into the checkpoint.
  void Save(Checkpoint* checkpoint) const;

  /// After the last iteration: makes the net the mean of the last ones, and measures the
  /// statistics of that net.
  void Finish();

 private:
  void Prepare(int32 x);
  Objective TrainOnShard(int32 x, const std::function<void(double)>& progress);
  /// Averages the ranks' nets, or keeps the net of rank `best` if that is given. With `keep`, the
  /// result also joins the sum for the final model.
  void MergeNets(std::optional<int32> best, bool keep);
  void MergeStatistics(std::optional<int32> best);

  const TrainingOptions& options_;
  const Schedule& schedule_;
  ChunkShape shape_;
  const FramesOnDisk& shard_;
  const Cluster& cluster_;
  Nnet& nnet_;
  Shuffler shuffler_;
  std::optional<StepRunner> step_runner_;
  CuVector<float> parameter_sum_;
};

}  // namespace doppio::detail
