#include "nnet/train/frame-targets.h"

#include "kernels/blocks.h"
#include "kernels/training/minibatch.h"
#include "nnet/components/checks.h"
#include "nnet/components/nnet3/simple.h"

namespace doppio::detail {

ChunkSource::ChunkSource(const Flow& flow, const Plan& plan, ChunkShape shape, int32 left_context,
                         int32 chunks, MinibatchCursor* cursor)
    : cursor_(cursor),
      chunks_(chunks),
      dims_{flow.Vertices()[Flow::kInput].dim, flow.Vertices()[Flow::kIvector].dim},
      taken_(CheckedInt("the number of frames in a minibatch", int64{chunks} * shape.Outputs(), 1,
                        INT32_MAX),
             kUndefined) {
  std::vector<int32> times = plan.times[Flow::kInput];
  for (int32& time : times) time += left_context;
  times_[Flow::kInput] = times;
  times_[Flow::kIvector] =
      std::vector<int32>(plan.times[Flow::kIvector].size(), left_context + shape.LastTime() / 2);
}

void ChunkSource::Load(const Computation& computation) {
  const bool takes_turns = computation.SequencesTakeTurns();
  for (const int32 v : {Flow::kInput, Flow::kIvector}) {
    const int32 times = times_.at(v).Dim();
    if (times == 0 && v == Flow::kIvector) continue;
    const View<float> to = times > 0 ? computation.Value(v).View() : View<float>{};
    kernels::ForEachBlock(
        Device{},
        kernels::GatherExamples{cursor_, taken_.Dim() / chunks_, times_.at(v).Data(), times,
                                dims_[0] + dims_[1], v == Flow::kInput ? 0 : dims_[0], to,
                                takes_turns ? 1 : times, takes_turns ? chunks_ : 1, taken_.Data()},
        {chunks_, dims_.at(v) * (1 + times / 16)});
  }
}

bool CrossEntropy::TakeOverSoftmax(NnetFormat format, Flow* flow) {
  const Component* last = flow->LastComponent();
  const bool is_softmax = last != nullptr && (last->Type() == nnet3::Softmax::kType ||
                                              last->Type() == nnet3::LogSoftmax::kType);
  if (is_softmax) flow->SkipLastComponent();
  return is_softmax || format == NnetFormat::kNnet3;
}

CrossEntropy::CrossEntropy(const ChunkSource& source, bool takes_scores)
    : source_(source), takes_scores_(takes_scores), totals_(source.Taken().Dim(), 2) {}

void CrossEntropy::Differentiate(const Computation& computation, CuMatrixBase<float>* deriv) {
  const View<float> output = computation.Output().View();
  kernels::ForEachBlock(
      Device{},
      kernels::TakeObjective{output, takes_scores_, source_.Cursor(), source_.Taken().Data(),
                             computation.SequencesTakeTurns() ? source_.Chunks() : 1, deriv->View(),
                             totals_.View()},
      output.shape);
}

Objective CrossEntropy::TakeTotals() {
  const Matrix<double> totals(totals_);
  totals_.SetZero();
  return {totals.ColRange(0, 1).Sum(), totals.ColRange(1, 1).Sum()};
}

}  // namespace doppio::detail
