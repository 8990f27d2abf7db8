/// Adam with decoupled weight decay, for nets of either format.
#pragma once

#include "nnet/optim/optimizer.h"

namespace doppio::detail {

/// It keeps to the semi-orthogonal constraint. The components' options for natural gradient, their
/// L2 regularisation and their limits on a step are not used.
class AdamW : public Optimizer {
 public:
  AdamW(std::vector<Learner> learners, float weight_decay);

  std::vector<int32> KindOf(int64 step) const override;
  void TakeDeriv(StepInfo step, Operation& learner) override;
  void End(StepInfo step) override;
  void Write(std::ostream& out) const override;
  void Read(std::istream& in) override;

 private:
  struct Moments {
    CuMatrix<float> gradient;
    CuMatrix<float> means;
    CuMatrix<float> squares;
  };

  float weight_decay_;
  CuVector<float> clock_;
  std::vector<Moments> moments_;  ///< of each component
};

}  // namespace doppio::detail
