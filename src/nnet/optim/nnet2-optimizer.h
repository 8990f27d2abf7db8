/// The updates of nnet2, where each component has its own rule.
#pragma once

#include "nnet/components/nnet2/affine-components.h"
#include "nnet/optim/optimizer.h"

namespace doppio::detail {

/// The limit on a step goes by the preconditioned rows, so those are formed. Each layer has a
/// branch for its inputs' preconditioner, and one for its derivatives' and for its update.
class Nnet2Optimizer : public Optimizer {
 public:
  explicit Nnet2Optimizer(std::vector<Learner> learners);

  std::vector<int32> KindOf(int64 step) const override;
  bool Waits() const override;
  void Begin(StepInfo step) override;
  void TakeInput(StepInfo step, Operation& learner) override;
  void TakeDeriv(StepInfo step, Operation& learner) override;
  void Write(std::ostream& out) const override;
  void Read(std::istream& in) override;

 private:
  const TrainableComponent& Layer(size_t l) const {
    return dynamic_cast<const TrainableComponent&>(*Components()[l]);
  }

  std::vector<UpdateRule> rules_;
  std::vector<Preconditioner*> preconditioners_;
};

}  // namespace doppio::detail
