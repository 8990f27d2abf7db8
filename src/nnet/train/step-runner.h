/// Single training steps: a minibatch's forward pass, its backward pass and the update.
#pragma once

#include <iosfwd>
#include <memory>
#include <vector>

#include "doppio/nnet/nnet.h"
#include "kernels/training/examples.h"
#include "nnet/components/affine-components.h"

namespace doppio::detail {

/// Sums over frames and their targets.
struct Objective {
  double sum = 0;  ///< of weight times log probability
  double weight = 0;

  double Mean() const { return weight == 0 ? 0 : sum / weight; }
  Objective& operator+=(const Objective& more) {
    sum += more.sum;
    weight += more.weight;
    return *this;
  }
};

/// Takes training steps. Each is the replay of a CuGraph, so the host neither waits nor copies. The
/// net must give probabilities, and keep its components while this lives; their weights and
/// learning rates may change.
class StepRunner {
 public:
  explicit StepRunner(const Nnet& nnet);
  StepRunner(const StepRunner&) = delete;
  StepRunner& operator=(const StepRunner&) = delete;
  ~StepRunner();

  void RestartPreconditioners() { steps_ = 0; }

  /// Trains on the cursor's next examples, with a short last minibatch if need be, and waits. Each
  /// frame counts as it was before its own update. Throws DivergenceError if that is not finite.
  Objective Train(const MinibatchCursor& cursor, int32 frames, int32 minibatch_size);

  /// The preconditioners' state, in binary.
  void Write(std::ostream& out) const;
  void Read(std::istream& in);

 private:
  struct Layer {
    size_t index;  ///< among the components
    TrainableComponent* component;
    UpdateRule rule;
  };
  class Step;

  Objective Repeat(int32 count, int32 size, bool record, std::unique_ptr<Step>* step);
  std::vector<Preconditioner*> Preconditioners() const;

  const Nnet& nnet_;
  std::vector<Layer> layers_;
  CuArray<MinibatchCursor> cursor_ = CuArray<MinibatchCursor>(1);
  int64 steps_ = 0;  ///< since the preconditioners started
  std::unique_ptr<Step> full_step_;
  std::unique_ptr<Step> short_step_;
};

}  // namespace doppio::detail
