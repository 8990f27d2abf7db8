#include "nnet/optim/optimizer.h"

#include <algorithm>

#include "base/check.h"
#include "runtime/recording.h"

namespace doppio::detail {

Optimizer::Optimizer(std::vector<Learner> learners) : learners_(std::move(learners)) {
  if (learners_.empty()) Fail("the net has no component that can be trained");
  for (const Learner& learner : learners_) {
    const size_t number = std::ranges::find(components_, learner.component) - components_.begin();
    if (number == components_.size()) components_.push_back(learner.component);
    last_learners_.resize(components_.size());
    last_learners_[number] = component_of_.size();
    component_of_.push_back(number);
  }
  rates_.Resize(static_cast<int32>(components_.size()));
}

void Optimizer::UploadRates() {
  Vector<float> rates(rates_.Dim());
  for (int32 i = 0; i < rates.Dim(); ++i) rates(i) = components_[i]->Update().learning_rate;
  rates_.CopyFromVec(rates);
}

size_t Optimizer::LearnerOf(const Operation& operation) const {
  return std::ranges::lower_bound(learners_, operation.Learner().value(), {}, &Learner::vertex) -
         learners_.begin();
}

void Optimizer::AwaitBranches() const {
  for (size_t c = 0; c < std::min(components_.size(), kBranchPairs); ++c) {
    Recording::AwaitBranch(OutputBranch(c));
  }
}

}  // namespace doppio::detail
