#include "nnet/optim/natural-gradient.h"

#include "base/check.h"
#include "doppio/kernels/ops/reductions.h"
#include "kernels/blocks.h"
#include "kernels/training/updates.h"
#include "nnet/components/nnet3/affine.h"
#include "nnet/optim/semi-orthogonal.h"

namespace doppio::detail {
namespace {

enum SizeRow { kSquaredNorms, kLimits, kFactors, kSizeRows };

FisherEstimate Nnet3Estimate(const OnlinePreconditioner::Options& options, int32 dim) {
  CheckOptions(options);
  return {options, dim, NnetFormat::kNnet3};
}

}  // namespace

NaturalGradient::NaturalGradient(std::vector<Learner> learners, float max_change)
    : Optimizer(std::move(learners)),
      max_change_(max_change),
      gammas_(static_cast<int32>(Learners().size()), 2, kUndefined),
      sizes_(kSizeRows, static_cast<int32>(Components().size())) {
  gammas_.Set(1);
  for (const Learner& learner : Learners()) {
    std::optional<Estimates>& estimates = estimates_.emplace_back();
    const auto* layer = dynamic_cast<const nnet3::Affine*>(learner.component);
    if (layer == nullptr || !layer->NaturalGradient().used) continue;
    estimates.emplace(Estimates{
        Nnet3Estimate(layer->NaturalGradient().In(), layer->Params().NumRows()),
        Nnet3Estimate(layer->NaturalGradient().Out(), layer->OutputDim()), layer->HasBias()});
  }
  Vector<float> limits(sizes_.NumCols());
  for (const Component* component : Components()) {
    limits(static_cast<int32>(changes_.size())) = component->Update().max_change;
    changes_.emplace_back(component->Parameters().NumRows(), component->Parameters().NumCols());
  }
  sizes_.Row(kLimits).CopyFromVec(limits);
}

std::vector<int32> NaturalGradient::KindOf(int64 step) const {
  std::vector<int32> kinds = {StepConstrains(step) ? 1 : 0};
  for (const std::optional<Estimates>& each : estimates_) {
    if (each) kinds.insert(kinds.end(), {each->input.KindOf(step), each->output.KindOf(step)});
  }
  return kinds;
}

void NaturalGradient::Begin(StepInfo step) {
  // In the order of need: the inputs' from the bottom up, and the derivatives' from the top down.
  for (size_t l = 0; l < estimates_.size(); ++l) {
    const size_t top = estimates_.size() - 1 - l;
    if (std::optional<Estimates>& own = estimates_[l]) {
      Recording::InBranch(InputBranch(ComponentOf(l)), [&] { own->input.Prepare(step.number); });
    }
    if (std::optional<Estimates>& own = estimates_[top]) {
      Recording::InBranch(OutputBranch(ComponentOf(top)),
                          [&] { own->output.Prepare(step.number); });
    }
  }
}

void NaturalGradient::TakeInput(StepInfo step, Operation& learner) {
  const size_t l = LearnerOf(learner);
  std::optional<Estimates>& own = estimates_[l];
  if (!own) return;
  Recording::InBranch(InputBranch(ComponentOf(l)), [&] {
    own->input.Observe(step.number, learner.Inputs(), own->has_bias,
                       gammas_.RowData(static_cast<int32>(l)));
  });
}

void NaturalGradient::TakeDeriv(StepInfo step, Operation& learner) {
  const size_t l = LearnerOf(learner), c = ComponentOf(l);
  const Component& component = *Components()[c];
  float* gammas = gammas_.RowData(static_cast<int32>(l));
  CuMatrix<float>& change = changes_[c];
  const bool is_first = ComesFirstBackward(l);
  Recording::InBranch(OutputBranch(c), [&] {
    CuMatrix<float>& gradient =
        is_first ? change : learner.Scratch(0, change.NumRows(), change.NumCols());
    learner.Gradient(&gradient);
    if (std::optional<Estimates>& own = estimates_[l]) {
      own->output.Observe(step.number, {learner.OutDeriv()}, /*has_ones=*/false, gammas + 1);
      own->output.Shrink(&gradient, kNoTrans);
      Recording::AwaitBranch(InputBranch(c));
      own->input.Shrink(&gradient, kTrans);
    }
    const float decay =
        is_first ? 2 * static_cast<float>(step.sequences) * component.Update().l2_regularize : 0;
    kernels::Map(Device{}, kernels::ScaleGradient{Rate(c), gammas, decay}, change.View(),
                 gradient.View(), component.Parameters().View(),
                 Prior(change.View(), is_first ? 0.0F : 1.0F));
    kernels::ReduceAllInto(Device{}, ops::SumOfSquares<float>{}, sizes_.RowData(kSquaredNorms) + c,
                           change.View().shape, change.View());
  });
}

void NaturalGradient::End(StepInfo step) {
  AwaitBranches();
  kernels::ForEachBlock(
      Device{},
      kernels::LimitChanges{sizes_.NumCols(), sizes_.RowData(kSquaredNorms),
                            sizes_.RowData(kLimits), max_change_, sizes_.RowData(kFactors)},
      {1, 1});
  for (size_t c = 0; c < changes_.size(); ++c) {
    Recording::InBranch(OutputBranch(c), [&] {
      const View<float> theta = Components()[c]->Parameters().View();
      kernels::Map(Device{}, kernels::AddChange{sizes_.RowData(kFactors) + c}, theta, theta,
                   changes_[c].View());
      if (StepConstrains(step.number)) Constrain(*Components()[c]);
    });
  }
}

void NaturalGradient::Write(std::ostream& out) const {
  for (const std::optional<Estimates>& each : estimates_) {
    if (each) each->input.Write(out), each->output.Write(out);
  }
}

void NaturalGradient::Read(std::istream& in) {
  for (std::optional<Estimates>& each : estimates_) {
    if (each) each->input.Read(in), each->output.Read(in);
  }
}

}  // namespace doppio::detail
