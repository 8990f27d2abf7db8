/// The update of nnet3: natural gradient, L2 regularisation, and limits on the size of a step.
#pragma once

#include "nnet/optim/fisher-estimate.h"
#include "nnet/optim/optimizer.h"

namespace doppio::detail {

/// A preconditioner multiplies from the right, so the plain gradient A'G can be preconditioned in
/// place of the inputs A and the derivatives G, which are far larger. A component that is not
/// affine, or does not ask for natural gradient, gets the plain one.
class NaturalGradient : public Optimizer {
 public:
  /// `max_change` limits the norm of all components' changes together; 0 is no limit.
  NaturalGradient(std::vector<Learner> learners, float max_change);

  std::vector<int32> KindOf(int64 step) const override;
  void Begin(StepInfo step) override;
  void TakeInput(StepInfo step, Operation& learner) override;
  void TakeDeriv(StepInfo step, Operation& learner) override;
  void End(StepInfo step) override;
  void Write(std::ostream& out) const override;
  void Read(std::istream& in) override;

 private:
  struct Estimates {
    FisherEstimate input;
    FisherEstimate output;
    bool has_bias;
  };

  float max_change_;
  std::vector<std::optional<Estimates>> estimates_;  ///< of each learner
  CuMatrix<float> gammas_;                           ///< two for each learner
  std::vector<CuMatrix<float>> changes_;             ///< of each component
  CuMatrix<float> sizes_;  ///< for each component: the squared norm, the limit, the factor
};

}  // namespace doppio::detail
