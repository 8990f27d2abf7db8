#include "nnet/train/training-step.h"

#include "doppio/runtime/hand-over.h"
#include "nnet/optim/adamw.h"
#include "nnet/optim/natural-gradient.h"
#include "nnet/optim/nnet2-optimizer.h"

namespace doppio::detail {

std::unique_ptr<Optimizer> NewOptimizer(const TrainingOptions& options, NnetFormat format,
                                        const Flow& flow, const Plan& plan) {
  std::vector<Learner> learners;
  for (int32 v = 0; v <= flow.Output(); ++v) {
    Component* component = flow.Vertices()[v].component;
    if (component != nullptr && component->Learns() && !plan.times[v].empty()) {
      learners.push_back({v, component});
    }
  }
  if (options.optimizer == OptimizerKind::kAdamW) {
    return std::make_unique<AdamW>(std::move(learners), options.weight_decay.value_or(0.01F));
  }
  if (format == NnetFormat::kNnet2) return std::make_unique<Nnet2Optimizer>(std::move(learners));
  return std::make_unique<NaturalGradient>(std::move(learners),
                                           options.max_param_change.value_or(2));
}

void ZeroStatistics(const Flow& flow, const Plan& plan) {
  for (int32 v = 0; v <= flow.Output(); ++v) {
    const Component* component = flow.Vertices()[v].component;
    if (component != nullptr && !plan.times[v].empty()) component->Statistics().SetZero();
  }
}

TrainingStep::TrainingStep(const Flow& flow, std::span<const Plan* const> sequences,
                           MinibatchSource* source, Loss* loss, Optimizer* optimizer,
                           const ComputationOptions& options)
    : sequences_(static_cast<int32>(sequences.size())),
      computation_(flow, sequences, options),
      source_(*source),
      loss_(*loss),
      optimizer_(*optimizer) {}

void TrainingStep::Queue(int64 number) {
  const StepInfo step{number, sequences_};
  source_.Load(computation_);  // First, or the driver may queue branch 0 behind a refresh.
  optimizer_.Begin(step);
  computation_.Forward([&](Operation& learner) { optimizer_.TakeInput(step, learner); });
  CuSubMatrix<float> deriv = computation_.BeginBackward();
  loss_.Differentiate(computation_, &deriv);
  computation_.Backward([&](Operation& learner) { optimizer_.TakeDeriv(step, learner); });
  optimizer_.End(step);
}

void TrainingStep::Replay(int64 number) {
  const std::function<void()> queue = [&] { Queue(number); };
  const Recording& recording =
      recordings_.try_emplace(optimizer_.KindOf(number), queue, optimizer_.StepScratch())
          .first->second;
  const CallRange range(__func__);
  recording.Replay();
}

}  // namespace doppio::detail
