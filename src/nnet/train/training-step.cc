#include "nnet/train/training-step.h"

namespace doppio::detail {

TrainingStep::TrainingStep(const Flow& flow, std::span<const Plan* const> sequences,
                           MinibatchSource* source, Loss* loss, Optimizer* optimizer)
    : sequences_(static_cast<int32>(sequences.size())),
      computation_(flow, sequences, {NnetMode::kTraining}),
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
  CuGraph& graph = graphs_[optimizer_.KindOf(number)];
  if (!graph.IsRecorded()) graph.Record([&] { Queue(number); });
  graph.Replay();
}

}  // namespace doppio::detail
