#include "nnet/train/step-runner.h"

#include <cmath>

#include "base/check.h"
#include "nnet/model/net-parts.h"
#include "nnet/train/frame-targets.h"

namespace doppio::detail {

/// All that depends on the size of the minibatch.
struct StepRunner::Sized {
  Sized(StepRunner& runner, int32 size)
      : source(runner.flow_, runner.plan_, runner.shape_, runner.left_context_, size,
               runner.cursor_.Data()),
        loss(source, runner.takes_scores_),
        step(runner.flow_, std::vector<const Plan*>(size, &runner.plan_), &source, &loss,
             runner.optimizer_.get()) {}

  ChunkSource source;
  CrossEntropy loss;
  TrainingStep step;
};

StepRunner::StepRunner(const Nnet& nnet, ChunkShape shape, const TrainingOptions& options)
    : shape_(shape),
      left_context_(nnet.LeftContext()),
      flow_(NetParts::FlowOf(nnet)),
      takes_scores_(CrossEntropy::TakeOverSoftmax(nnet.Format(), &flow_)),
      plan_(flow_, {{-left_context_, shape.LastTime() + nnet.RightContext()},
                    {0, 0},
                    shape.Outputs(),
                    shape.stride}),
      optimizer_(NewOptimizer(options, nnet.Format(), flow_, plan_)) {}

StepRunner::~StepRunner() = default;

// cuBLAS may round differently within a graph. So which steps are recorded must not depend on what
// this process has done before, or a resumed run would give other bytes.
Objective StepRunner::Repeat(int32 count, int32 size, bool record, std::unique_ptr<Sized>* sized) {
  if (count == 0 || size == 0) return {};
  if (*sized == nullptr || (*sized)->source.Chunks() != size) {
    sized->reset();
    *sized = std::make_unique<Sized>(*this, size);
  }
  TrainingStep& step = (*sized)->step;
  record = record && !optimizer_->Waits();
  for (int32 i = 0; i < count; ++i, ++steps_) {
    // The first step is unlike all others, and would not repay a recording.
    if (record && steps_ > 0) {
      step.Replay(steps_);
    } else {
      step.Queue(steps_);
    }
  }
  return (*sized)->loss.TakeTotals();
}

Objective StepRunner::Train(const MinibatchCursor& cursor, int32 chunks, int32 minibatch_size) {
  cursor_.CopyFromVec({cursor});
  optimizer_->UploadRates();
  Objective objective = Repeat(chunks / minibatch_size, minibatch_size, true, &full_step_);
  objective += Repeat(1, chunks % minibatch_size, false, &short_step_);
  if (!std::isfinite(objective.sum)) Fail<DivergenceError>("the objective is {}", objective.sum);
  return objective;
}

void StepRunner::Measure(const MinibatchCursor& cursor, int32 chunks, int32 minibatch_size) {
  full_step_.reset();
  short_step_.reset();
  ZeroStatistics(flow_, plan_);
  const int32 size = std::min(chunks, minibatch_size);
  ChunkSource source(flow_, plan_, shape_, left_context_, size, cursor_.Data());
  Computation computation(flow_, std::vector<const Plan*>(size, &plan_), {NnetMode::kMeasuring});
  MinibatchCursor at = cursor;
  for (int32 i = 0; i < chunks / size; ++i, at.next += int64{size} * shape_.Outputs()) {
    cursor_.CopyFromVec({at});
    source.Load(computation);
    computation.Forward();
  }
}

void StepRunner::Write(std::ostream& out) const {
  WriteBasicType(out, /*binary=*/true, steps_);
  optimizer_->Write(out);
}

void StepRunner::Read(std::istream& in) {
  ReadBasicType(in, /*binary=*/true, &steps_);
  optimizer_->Read(in);
}

}  // namespace doppio::detail
