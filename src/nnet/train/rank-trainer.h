/// One rank's share of a run. The Trainer calls it for each iteration, and it calls the Task.
#pragma once

#include "nnet/train/checkpoint.h"
#include "nnet/train/task.h"

namespace doppio::detail {

/// One rank's part in a run's iterations. Between them all ranks have the same net. Every rank must
/// make the same calls.
class RankTrainer {
 public:
  /// It keeps the first two. The task's net is as it was after the iterations that `from` has; with
  /// none, that is the first net.
  RankTrainer(Task* task, const Cluster& cluster, const Checkpoint* from);

  /// Trains on the shard, and then makes one net of the ranks' nets. Now and then it gives
  /// `progress` the share that is done. Throws DivergenceError if anything is not finite.
  Iteration Iterate(int32 x, const Task::Progress& progress);

  /// Writes the net, the sum of parameters and the optimisers' states into the checkpoint.
  void Save(Checkpoint* checkpoint) const;

  /// After the last iteration: makes the net the mean of the last ones, and measures the
  /// statistics of that net.
  void Finish();

 private:
  /// Averages the ranks' nets, or keeps the net of rank `best` if that is given. With `keep`, the
  /// result also joins the sum for the final model.
  void MergeNets(std::optional<int32> best, bool keep);
  void MergeStatistics(std::optional<int32> best);

  Task& task_;
  const Schedule& schedule_;
  const Cluster& cluster_;
  Nnet& nnet_;
  CuVector<float> parameter_sum_;
};

}  // namespace doppio::detail
