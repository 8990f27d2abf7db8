/// One step of training, which knows neither its data, its loss nor its optimiser by type.
#pragma once

#include <map>

#include "doppio/nnet/training-options.h"
#include "nnet/graph/computation.h"
#include "nnet/optim/optimizer.h"
#include "nnet/train/history.h"
#include "runtime/recording.h"

namespace doppio::detail {

// Load and Differentiate are recorded, so they find their data through pointers on the device.

class MinibatchSource {
 public:
  virtual ~MinibatchSource() = default;
  /// Fills the computation's inputs with the next minibatch.
  virtual void Load(const Computation& computation) = 0;
};

class Loss {
 public:
  virtual ~Loss() = default;
  /// Adds the minibatch's objective to the totals, and sets its derivative at the output.
  virtual void Differentiate(const Computation& computation, CuMatrixBase<float>* deriv) = 0;
};

// These two are for the components that the plan uses.
std::unique_ptr<Optimizer> NewOptimizer(const TrainingOptions& options, NnetFormat format,
                                        const Flow& flow, const Plan& plan);
void ZeroStatistics(const Flow& flow, const Plan& plan);

/// The memory and the graphs for minibatches of one shape. Branch 0 has the two passes.
class TrainingStep {
 public:
  /// What the pointers point to must outlive it.
  TrainingStep(const Flow& flow, std::span<const Plan* const> sequences, MinibatchSource* source,
               Loss* loss, Optimizer* optimizer,
               const ComputationOptions& options = {NnetMode::kTraining});

  void Queue(int64 number);
  /// The same from a recording, which is made once for each kind of step.
  void Replay(int64 number);

 private:
  int32 sequences_;
  Computation computation_;
  MinibatchSource& source_;
  Loss& loss_;
  Optimizer& optimizer_;
  std::map<std::vector<int32>, Recording> recordings_;
};

}  // namespace doppio::detail
