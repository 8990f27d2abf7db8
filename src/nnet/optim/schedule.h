/// The plan of a run: its iterations, their learning rates, and when the net grows.
#pragma once

#include "doppio/nnet/training-options.h"

namespace doppio::detail {

/// What each iteration of a run does. Iterations and epochs count from 0.
class Schedule {
 public:
  /// `frames` are those of the largest shard. `new_layers` are still to be added to the first net.
  Schedule(const TrainingOptions& options, int64 frames, int32 new_layers, int32 chunk_frames = 1);

  int32 Epochs() const { return epochs_; }
  int32 Iterations() const { return epochs_ * per_epoch_; }
  int32 EpochOf(int32 x) const { return x / per_epoch_; }
  bool StartsEpoch(int32 x) const { return x % per_epoch_ == 0; }

  /// The first position in its epoch's order, and the end, for a shard of that many chunks.
  std::pair<int64, int64> Positions(int32 x, int64 chunks) const;

  /// The same for an epoch of that many steps.
  std::pair<int64, int64> Steps(int32 x, int64 steps) const;

  /// It falls geometrically. With CTC it is RateAt the iteration's end.
  float LearningRate(int32 x) const;
  /// For CTC, after so many iterations, whole or not: it rises in a line, and then falls in one.
  float RateAt(double iterations) const;
  bool AddsLayer(int32 x) const;
  /// Whether the net has layers that were never trained. Ranks then part ways too far for a mean.
  bool IsUnsettled(int32 x) const { return AddsLayer(x) || (x == 0 && period_ > 0); }
  /// The last iterations, whose mean is the final model.
  int32 Averaged() const { return averaged_; }

 private:
  int32 epochs_;
  int32 per_epoch_;
  int32 minibatch_size_;
  int32 period_;
  int64 last_growth_;  ///< 0 for none
  int32 falling_;      ///< the iteration that first has the final rate
  double initial_rate_;
  double rate_ratio_;
  int32 averaged_;
  std::optional<int32> peaked_span_;  ///< with CTC, the iterations until the final rate
};

}  // namespace doppio::detail
