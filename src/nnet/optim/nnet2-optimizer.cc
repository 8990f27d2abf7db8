#include "nnet/optim/nnet2-optimizer.h"

#include <algorithm>

#include "kernels/blocks.h"
#include "kernels/training/step-size.h"

namespace doppio::detail {
namespace {

/// Extended, preconditioned, and at last scaled by the step size.
CuMatrix<float>& OwnInputs(Operation& learner) {
  const Shape shape = learner.ExtendedInput().View().shape;
  return learner.Scratch(0, shape.rows, shape.cols);
}

/// As ScaleByStepSize takes them.
CuMatrix<float>& RowSquares(Operation& learner) {
  return learner.Scratch(1, 4, learner.ExtendedInput().NumRows());
}

}  // namespace

Nnet2Optimizer::Nnet2Optimizer(std::vector<Learner> learners) : Optimizer(std::move(learners)) {
  for (size_t l = 0; l < Components().size(); ++l) {
    const UpdateRule& rule = rules_.emplace_back(Layer(l).NewRule());
    if (rule.input == nullptr) continue;
    preconditioners_.insert(preconditioners_.end(), {rule.input.get(), rule.output.get()});
  }
}

std::vector<int32> Nnet2Optimizer::KindOf(int64 step) const {
  std::vector<int32> kinds(preconditioners_.size());
  std::ranges::transform(preconditioners_, kinds.begin(),
                         [&](const Preconditioner* each) { return each->KindOf(step); });
  return kinds;
}

bool Nnet2Optimizer::Waits() const {
  return std::ranges::any_of(preconditioners_, &Preconditioner::Waits);
}

void Nnet2Optimizer::Begin(StepInfo step) {
  for (size_t l = rules_.size(); l-- > 0;) {
    const UpdateRule& rule = rules_[l];
    if (rule.input == nullptr) continue;
    Recording::InBranch(OutputBranch(l), [&] { rule.output->Prepare(step.number); });
    Recording::InBranch(InputBranch(l), [&] { rule.input->Prepare(step.number); });
  }
}

void Nnet2Optimizer::TakeInput(StepInfo step, Operation& learner) {
  const size_t l = LearnerOf(learner);
  if (rules_[l].input == nullptr) return;
  Recording::InBranch(InputBranch(l), [&] {
    OwnInputs(learner).CopyFromMat(learner.ExtendedInput());
    CuSubMatrix<float> inputs = OwnInputs(learner).ColRange(0, Layer(l).InputDim() + 1);
    rules_[l].input->Apply(step.number, &inputs, RowSquares(learner).RowRange(0, 2));
  });
}

void Nnet2Optimizer::TakeDeriv(StepInfo step, Operation& learner) {
  const size_t l = LearnerOf(learner);
  const UpdateRule& rule = rules_[l];
  CuSubMatrix<float> deriv = learner.OutDeriv();
  Recording::InBranch(OutputBranch(l), [&] {
    View<float> inputs = learner.ExtendedInput().View(), squares;
    if (rule.output != nullptr) {
      rule.output->Apply(step.number, &deriv, RowSquares(learner).RowRange(2, 2));
      Recording::AwaitBranch(InputBranch(l));
      inputs = OwnInputs(learner).View();
      squares = RowSquares(learner).View();
    }
    const int32 rows = inputs.shape.rows;
    const float limit = rule.max_change + rule.max_change_per_row * static_cast<float>(rows);
    const auto blocks = static_cast<int32>(std::min<int64>(CeilDiv(rows, 8), 64));
    kernels::ForEachBlock(Device{},
                          kernels::ScaleByStepSize{Rate(l), squares, limit, inputs,
                                                   OwnInputs(learner).View(), blocks},
                          {blocks, inputs.shape.cols});
    Layer(l).Extended().AddMatMat(1, OwnInputs(learner), kTrans, deriv, kNoTrans, 1);
  });
}

void Nnet2Optimizer::Write(std::ostream& out) const {
  for (const Preconditioner* each : preconditioners_) each->Write(out);
}

void Nnet2Optimizer::Read(std::istream& in) {
  for (Preconditioner* each : preconditioners_) each->Read(in);
}

}  // namespace doppio::detail
