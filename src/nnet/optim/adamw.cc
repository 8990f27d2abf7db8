#include "nnet/optim/adamw.h"

#include <algorithm>

#include "kernels/engines.h"
#include "kernels/training/updates.h"
#include "nnet/optim/semi-orthogonal.h"

namespace doppio::detail {

AdamW::AdamW(std::vector<Learner> learners, float weight_decay)
    : Optimizer(std::move(learners)), weight_decay_(weight_decay), clock_(2) {
  for (const Component* component : Components()) {
    const CuMatrix<float> zeros(component->Parameters().NumRows(),
                                component->Parameters().NumCols());
    moments_.push_back({zeros, zeros, zeros});
  }
}

std::vector<int32> AdamW::KindOf(int64 step) const {
  const auto is_constrained = [](const Component* each) { return IsConstrained(*each); };
  return {StepConstrains(step) && std::ranges::any_of(Components(), is_constrained) ? 1 : 0};
}

void AdamW::TakeDeriv(StepInfo /*step*/, Operation& learner) {
  const size_t l = LearnerOf(learner);
  CuMatrix<float>& gradient = moments_[ComponentOf(l)].gradient;
  Recording::InBranch(OutputBranch(ComponentOf(l)), [&] {
    if (ComesFirstBackward(l)) return learner.Gradient(&gradient);
    CuMatrix<float>& more = learner.Scratch(0, gradient.NumRows(), gradient.NumCols());
    learner.Gradient(&more);
    gradient.AddMat(1, more);
  });
}

void AdamW::End(StepInfo step) {
  const kernels::AdamClock clock{clock_.Data()};
  kernels::ForEach(Device{}, clock, {1, 1});
  for (size_t c = 0; c < moments_.size(); ++c) {
    Recording::InBranch(OutputBranch(c), [&] {
      const Moments& own = moments_[c];
      const View<float> theta = Components()[c]->Parameters().View();
      kernels::ForEach(Device{},
                       kernels::AdamStep{clock, Rate(c), weight_decay_, own.gradient.View(),
                                         own.means.View(), own.squares.View(), theta},
                       theta.shape);
      if (StepConstrains(step.number)) Constrain(*Components()[c]);
    });
  }
}

void AdamW::Write(std::ostream& out) const {
  clock_.Write(out, /*binary=*/true);
  for (const Moments& own : moments_) {
    own.means.Write(out, /*binary=*/true);
    own.squares.Write(out, /*binary=*/true);
  }
}

// Into the memory that recordings know: the base classes read in place, and check the sizes.
void AdamW::Read(std::istream& in) {
  clock_.CuVectorBase::Read(in, /*binary=*/true);
  for (Moments& own : moments_) {
    own.means.CuMatrixBase::Read(in, /*binary=*/true);
    own.squares.CuMatrixBase::Read(in, /*binary=*/true);
  }
}

}  // namespace doppio::detail
