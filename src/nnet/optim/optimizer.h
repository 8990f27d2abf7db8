/// The interface of the rules by which a training step changes the parameters.
#pragma once

#include <iosfwd>

#include "nnet/graph/operations.h"
#include "runtime/recording.h"

namespace doppio::detail {

/// A vertex whose component learns. Several may share one component.
struct Learner {
  int32 vertex;
  Component* component;
};

struct StepInfo {
  int64 number;  ///< from 0; it may start from 0 again
  int32 sequences;
};

/// A step calls Begin; TakeInput for each learner, as the forward pass reaches it; TakeDeriv
/// likewise in the backward pass; and End. The work may go to other branches of a recording. The
/// host keeps no state, so a recorded step serves for every step of its kind.
class Optimizer {
 public:
  explicit Optimizer(std::vector<Learner> learners);
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  virtual ~Optimizer() = default;

  /// Copies the components' learning rates to where recorded steps read them.
  void UploadRates();

  /// Numbers that are equal for steps that queue the same work.
  virtual std::vector<int32> KindOf(int64 step) const = 0;
  /// Whether the host waits in a step, which then cannot be recorded.
  virtual bool Waits() const { return false; }

  /// Its steps come one after another, so all their recordings share this.
  const std::shared_ptr<Recording::Scratch>& StepScratch() const { return step_scratch_; }

  virtual void Begin(StepInfo /*step*/) {}
  virtual void TakeInput(StepInfo /*step*/, Operation& /*learner*/) {}
  virtual void TakeDeriv(StepInfo step, Operation& learner) = 0;
  virtual void End(StepInfo /*step*/) {}

  /// These store the state between two steps, in binary.
  virtual void Write(std::ostream& out) const = 0;
  virtual void Read(std::istream& in) = 0;

 protected:
  const std::vector<Learner>& Learners() const { return learners_; }
  /// The distinct components, in the order of their first learners.
  const std::vector<Component*>& Components() const { return components_; }

  // Indexes in those two lists.
  size_t LearnerOf(const Operation& operation) const;
  size_t ComponentOf(size_t learner) const { return component_of_[learner]; }
  /// Whether the backward pass reaches no other learner of its component sooner.
  bool ComesFirstBackward(size_t learner) const {
    return last_learners_[ComponentOf(learner)] == learner;
  }

  const float* Rate(size_t component) const { return rates_.Data() + component; }

  /// Deeper nets share branches, since each has a workspace for its products.
  static constexpr size_t kBranchPairs = 8;
  static int32 InputBranch(size_t component) {
    return 1 + 2 * static_cast<int32>(component % kBranchPairs);
  }
  static int32 OutputBranch(size_t component) { return InputBranch(component) + 1; }
  /// What the present branch gets from now on follows all the components' work so far.
  void AwaitBranches() const;

 private:
  std::vector<Learner> learners_;
  std::vector<Component*> components_;
  std::vector<size_t> component_of_;
  std::vector<size_t> last_learners_;
  CuVector<float> rates_;
  std::shared_ptr<Recording::Scratch> step_scratch_ = std::make_shared<Recording::Scratch>();
};

}  // namespace doppio::detail
