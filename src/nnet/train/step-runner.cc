#include "nnet/train/step-runner.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/check.h"
#include "doppio/cudamatrix/cu-graph.h"
#include "kernels/blocks.h"
#include "kernels/training/minibatch.h"
#include "kernels/training/step-size.h"
#include "nnet/components/simple-components.h"
#include "nnet/model/computation.h"
#include "nnet/model/net-parts.h"

namespace doppio::detail {

/// The memory and the graphs for minibatches of one size. Branch 0 has the two passes. Each layer
/// has a branch for its inputs' preconditioner, and one for its derivatives' and for its update.
class StepRunner::Step {
 public:
  Step(const Nnet& nnet, const std::vector<Layer>& layers, MinibatchCursor* cursor, int32 size)
      : layers_(layers),
        cursor_(cursor),
        fused_(NetParts::All(nnet).back()->Type() == SoftmaxComponent::kType),
        end_(nnet.NumComponents() - (fused_ ? 1 : 0)),
        computation_(nnet, size, 1, layers.front().index + 1),
        totals_(size, 2) {
    for (const Layer& layer : layers) {
      const CuMatrix<float>& in = computation_.Extended(layer.index);
      Scratch& scratch = scratch_.emplace_back();
      scratch.inputs.Resize(in.NumRows(), in.NumCols());
      if (layer.rule.input != nullptr) scratch.squares.Resize(4, in.NumRows());
    }
  }

  int32 Size() const { return totals_.NumRows(); }

  void Queue(int64 call) {
    computation_.Gather(cursor_);  // First, or the driver may queue branch 0 behind a refresh.
    for (size_t l = layers_.size(); l-- > 0;) {
      const UpdateRule& rule = layers_[l].rule;
      if (rule.input == nullptr) continue;
      Recording::InBranch(OutputBranch(l), [&] { rule.output->Prepare(call); });
      Recording::InBranch(InputBranch(l), [&] { rule.input->Prepare(call); });
    }
    size_t l = 0;
    computation_.Forward(end_, [&](size_t i) {
      if (l < layers_.size() && layers_[l].index == i) PreconditionInputs(l++, call);
    });
    const View<float> top = computation_.Value(end_).View();
    kernels::ForEachBlock(Device{},
                          kernels::TakeObjective{top, fused_, cursor_, computation_.Taken(),
                                                 computation_.Deriv(end_).View(), totals_.View()},
                          top.shape);
    computation_.Backward(end_, [&](size_t i) {
      if (layers_[l - 1].index == i) Update(--l, call);
    });
    Update(0, call);
  }

  void Replay(int64 call, const std::vector<int32>& kinds) {
    CuGraph& graph = graphs_[kinds];
    if (!graph.IsRecorded()) graph.Record([&] { Queue(call); });
    graph.Replay();
  }

  Objective TakeTotals() {
    const Matrix<double> totals(totals_);
    totals_.SetZero();
    return {totals.ColRange(0, 1).Sum(), totals.ColRange(1, 1).Sum()};
  }

 private:
  struct Scratch {
    CuMatrix<float> inputs;   ///< extended, preconditioned, and at last scaled by the step size
    CuMatrix<float> squares;  ///< as ScaleByStepSize takes them
  };

  /// Deeper nets share branches, since each has a workspace for its products.
  static int32 InputBranch(size_t l) { return 1 + 2 * static_cast<int32>(l % 8); }
  static int32 OutputBranch(size_t l) { return InputBranch(l) + 1; }

  void PreconditionInputs(size_t l, int64 call) {
    const Layer& layer = layers_[l];
    if (layer.rule.input == nullptr) return;
    Recording::InBranch(InputBranch(l), [&] {
      scratch_[l].inputs.CopyFromMat(computation_.Extended(layer.index));
      CuSubMatrix<float> inputs = scratch_[l].inputs.ColRange(0, layer.component->InputDim() + 1);
      layer.rule.input->Apply(call, &inputs, scratch_[l].squares.RowRange(0, 2));
    });
  }

  void Update(size_t l, int64 call) {
    const Layer& layer = layers_[l];
    const UpdateRule& rule = layer.rule;
    Scratch& scratch = scratch_[l];
    CuMatrix<float>& deriv = computation_.Deriv(layer.index + 1);
    Recording::InBranch(OutputBranch(l), [&] {
      View<float> inputs = computation_.Extended(layer.index).View();
      if (rule.output != nullptr) {
        rule.output->Apply(call, &deriv, scratch.squares.RowRange(2, 2));
        Recording::AwaitBranch(InputBranch(l));
        inputs = scratch.inputs.View();
      }
      const int32 rows = inputs.shape.rows;
      const float limit = rule.max_change + rule.max_change_per_row * static_cast<float>(rows);
      const auto blocks = static_cast<int32>(std::min<int64>(CeilDiv(rows, 8), 64));
      kernels::ForEachBlock(
          Device{},
          kernels::ScaleByStepSize{layer.component->LearningRateOnDevice(), scratch.squares.View(),
                                   limit, inputs, scratch.inputs.View(), blocks},
          {blocks, inputs.shape.cols});
      layer.component->Extended().AddMatMat(1, scratch.inputs, kTrans, deriv, kNoTrans, 1);
    });
  }

  const std::vector<Layer>& layers_;
  MinibatchCursor* cursor_;
  bool fused_;  ///< whether the objective's kernel does the last component, a softmax
  size_t end_;
  Computation computation_;
  CuMatrix<double> totals_;
  std::vector<Scratch> scratch_;
  std::map<std::vector<int32>, CuGraph> graphs_;
};

StepRunner::StepRunner(const Nnet& nnet) : nnet_(nnet) {
  for (size_t i = 0; i < NetParts::All(nnet).size(); ++i) {
    if (auto* component = As<TrainableComponent>(NetParts::All(nnet)[i])) {
      layers_.push_back({i, component, component->NewRule()});
    }
  }
  if (layers_.empty()) Fail("the net has no component that can be trained");
}

StepRunner::~StepRunner() = default;

std::vector<Preconditioner*> StepRunner::Preconditioners() const {
  std::vector<Preconditioner*> all;
  for (const Layer& layer : layers_) {
    if (layer.rule.input == nullptr) continue;
    all.insert(all.end(), {layer.rule.input.get(), layer.rule.output.get()});
  }
  return all;
}

// cuBLAS may round differently within a graph. So which steps are recorded must not depend on what
// this process has done before, or a resumed run would give other bytes.
Objective StepRunner::Repeat(int32 count, int32 size, bool record, std::unique_ptr<Step>* step) {
  if (count == 0 || size == 0) return {};
  if (*step == nullptr || (*step)->Size() != size) {
    step->reset();
    *step = std::make_unique<Step>(nnet_, layers_, cursor_.Data(), size);
  }
  const std::vector<Preconditioner*> all = Preconditioners();
  record = record && std::ranges::none_of(all, &Preconditioner::Waits);
  std::vector<int32> kinds(all.size());
  for (int32 i = 0; i < count; ++i, ++steps_) {
    std::ranges::transform(all, kinds.begin(), [&](auto* each) { return each->KindOf(steps_); });
    // The first step is unlike all others, and would not repay a recording.
    if (record && steps_ > 0) {
      (*step)->Replay(steps_, kinds);
    } else {
      (*step)->Queue(steps_);
    }
  }
  return (*step)->TakeTotals();
}

Objective StepRunner::Train(const MinibatchCursor& cursor, int32 frames, int32 minibatch_size) {
  cursor_.CopyFromVec({cursor});
  Objective objective = Repeat(frames / minibatch_size, minibatch_size, true, &full_step_);
  objective += Repeat(1, frames % minibatch_size, false, &short_step_);
  if (!std::isfinite(objective.sum)) Fail<DivergenceError>("the objective is {}", objective.sum);
  return objective;
}

void StepRunner::Write(std::ostream& out) const {
  WriteBasicType(out, /*binary=*/true, steps_);
  for (const Preconditioner* each : Preconditioners()) each->Write(out);
}

void StepRunner::Read(std::istream& in) {
  ReadBasicType(in, /*binary=*/true, &steps_);
  for (Preconditioner* each : Preconditioners()) each->Read(in);
}

}  // namespace doppio::detail
