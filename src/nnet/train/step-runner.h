/// Runs of training steps on frames with targets: it chooses the parts of a TrainingStep.
#pragma once

#include <iosfwd>
#include <memory>

#include "doppio/nnet/nnet.h"
#include "doppio/nnet/training-options.h"
#include "kernels/training/examples.h"
#include "nnet/data/chunk-shape.h"
#include "nnet/train/training-step.h"

namespace doppio::detail {

/// Each step is the replay of a recording, so the host neither waits nor copies. The net must keep
/// its components while this lives; their weights and learning rates may change.
class StepRunner {
 public:
  /// Of the options it uses those of the optimiser.
  explicit StepRunner(const Nnet& nnet, ChunkShape shape = {}, const TrainingOptions& options = {});
  StepRunner(const StepRunner&) = delete;
  StepRunner& operator=(const StepRunner&) = delete;
  ~StepRunner();

  void RestartPreconditioners() { steps_ = 0; }

  /// Trains on the cursor's next chunks, with a short last minibatch if need be, and waits. Each
  /// frame counts as it was before its own update. Throws DivergenceError if that is not finite.
  Objective Train(const MinibatchCursor& cursor, int32 chunks, int32 minibatch_size);

  /// Replaces the net's statistics by those of the whole minibatches among such chunks.
  void Measure(const MinibatchCursor& cursor, int32 chunks, int32 minibatch_size);

  /// The optimiser's state, in binary.
  void Write(std::ostream& out) const;
  void Read(std::istream& in);

 private:
  struct Sized;

  Objective Repeat(int32 count, int32 size, bool record, std::unique_ptr<Sized>* sized);

  ChunkShape shape_;
  int32 left_context_;
  Flow flow_;
  bool takes_scores_;
  Plan plan_;
  std::unique_ptr<Optimizer> optimizer_;
  CuArray<MinibatchCursor> cursor_ = CuArray<MinibatchCursor>(1);
  int64 steps_ = 0;  ///< since the preconditioners started
  std::unique_ptr<Sized> full_step_;
  std::unique_ptr<Sized> short_step_;
};

}  // namespace doppio::detail
