/// One step of training, which knows neither its data, its loss nor its optimiser by type.
#pragma once

#include <map>

#include "doppio/cudamatrix/cu-graph.h"
#include "nnet/graph/computation.h"
#include "nnet/optim/optimizer.h"
#include "nnet/train/history.h"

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
  /// Waits, and starts the totals anew.
  virtual Objective TakeTotals() = 0;
};

/// The memory and the graphs for minibatches of one shape. Branch 0 has the two passes.
class TrainingStep {
 public:
  /// The last three must outlive it.
  TrainingStep(const Flow& flow, std::span<const Plan* const> sequences, MinibatchSource* source,
               Loss* loss, Optimizer* optimizer);

  void Queue(int64 number);
  /// The same from a recording, which is made once for each kind of step.
  void Replay(int64 number);

 private:
  int32 sequences_;
  Computation computation_;
  MinibatchSource& source_;
  Loss& loss_;
  Optimizer& optimizer_;
  std::map<std::vector<int32>, CuGraph> graphs_;
};

}  // namespace doppio::detail
