#include "doppio/nnet/inference.h"

#include <algorithm>
#include <limits>

#include "base/check.h"
#include "kernels/training/minibatch.h"
#include "nnet/model/sliding-net.h"

namespace doppio {

Inference::Inference(const Nnet& nnet, const InferenceOptions& options)
    : nnet_(nnet),
      pad_input_(options.pad_input),
      apply_log_(options.apply_log),
      inverse_priors_(options.priors),
      sliding_(std::make_unique<detail::SlidingNet>(nnet)) {
  const Vector<float>& priors = options.priors;
  if (priors.Dim() == 0) return;
  if (priors.Dim() != nnet.OutputDim()) {
    detail::Fail("there are {} priors for {} outputs", priors.Dim(), nnet.OutputDim());
  }
  if (!(priors.Min() > 0)) detail::Fail("a prior is {} but must be positive", priors.Min());
  inverse_priors_.InvertElements();
}

Inference::~Inference() = default;

void Inference::Finish(CuMatrixBase<float>* outputs) const {
  if (inverse_priors_.Dim() > 0) {
    outputs->MulColsVec(inverse_priors_);
    CuVector<float> sums(outputs->NumRows(), kUndefined);
    sums.AddColSumMat(1, *outputs, 0);
    outputs->DivRowsVec(sums);
  }
  if (!apply_log_) return;
  outputs->ApplyFloor(detail::kernels::kLeastProbability);
  outputs->ApplyLog();
}

std::vector<Matrix<float>> Inference::Compute(const std::vector<Matrix<float>>& utterances) {
  const int32 context = nnet_.LeftContext() + nnet_.RightContext();
  std::vector<Matrix<float>> results(utterances.size());
  std::vector<int32> starts = {0};  // of each padded utterance, and then the end
  for (size_t i = 0; i < utterances.size(); ++i) {
    const Matrix<float>& features = utterances[i];
    DOPPIO_CHECK(features.NumRows() == 0 || features.NumCols() == nnet_.InputDim(),
                 "the features have {} columns but the net takes {}", features.NumCols(),
                 nnet_.InputDim());
    const int32 frames = features.NumRows() - (pad_input_ ? 0 : context);
    if (frames > 0) results[i].Resize(frames, nnet_.OutputDim(), kUndefined);
    starts.push_back(detail::CheckedInt("the number of frames in a batch",
                                        starts.back() + (frames > 0 ? int64{frames} + context : 0),
                                        0, std::numeric_limits<int32>::max()));
  }
  if (starts.back() == 0) return results;

  Matrix<float> rows(starts.back(), nnet_.InputDim(), kUndefined);
  const int32 first_row = pad_input_ ? -nnet_.LeftContext() : 0;
  for (size_t i = 0; i < utterances.size(); ++i) {
    const int32 count = starts[i + 1] - starts[i];
    if (count == 0) continue;
    rows.RowRange(starts[i], count)
        .CopyRangeFromMatClamped(utterances[i], first_row, first_row + count, 0,
                                 utterances[i].NumRows() - 1);
  }
  sliding_->Run(CuMatrix<float>(rows), [&](int32 first, CuMatrixBase<float>& outputs) {
    Finish(&outputs);
    const int32 end = first + outputs.NumRows();
    for (size_t i = std::ranges::upper_bound(starts, first) - starts.begin() - 1; starts[i] < end;
         ++i) {
      const int32 from = std::max(first, starts[i]);
      const int32 count = std::min(end, starts[i] + results[i].NumRows()) - from;
      if (count <= 0) continue;
      results[i]
          .RowRange(from - starts[i], count)
          .CopyFromMat(outputs.RowRange(from - first, count));
    }
  });
  return results;
}

}  // namespace doppio
