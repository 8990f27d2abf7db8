#include "nnet/decode/speech-scorer.h"

#include <cmath>

#include "base/check.h"
#include "doppio/feat/cmvn.h"
#include "doppio/runtime/threads.h"
#include "kernels/training/minibatch.h"
#include "nnet/model/scores.h"

namespace doppio::detail {

Normalizer::Normalizer(const Classifier& model, const FeatureStore& store,
                       std::span<const Speech> speeches)
    : model_(model), store_(store) {
  constexpr int32 kFramesAtOnce = 1 << 16;
  if (model.normalized_globally) return;
  for (const Speech& speech : speeches) {
    for (int32 first = 0; first < speech.stored.frames; first += kFramesAtOnce) {
      Matrix<float> rows(std::min(kFramesAtOnce, speech.stored.frames - first), store.Dim(),
                         kUndefined, kStrideEqualNumCols);
      store.Read(speech.stored, first, &rows);
      AccumulateCmvnStats(rows, &stats_[GroupOf(speech)]);
    }
  }
}

Matrix<float> Normalizer::Read(const Speech& speech, int32 first, int32 count) const {
  if (count == 0) return {};
  Matrix<float> rows(count, store_.Dim(), kUndefined, kStrideEqualNumCols);
  store_.Read(speech.stored, first, &rows);
  if (model_.IsRecognizer()) MoveToLevel(speech.stored, &rows);
  ApplyCmvn(model_.normalized_globally ? model_.cmvn_stats : stats_.at(GroupOf(speech)),
            {.norm_vars = true}, &rows);
  return rows;
}

SpeechScorer::SpeechScorer(const Classifier& model)
    : model_(model),
      without_dropout_(WithoutDropout(model.nnet)),
      gives_probabilities_(GivesProbabilities(model.nnet)),
      inference_(without_dropout_ ? *without_dropout_ : model.nnet,
                 {.pad_input = false, .frame_subsampling_factor = model.frame_subsampling_factor}) {
}

void SpeechScorer::ToLogProbabilities(Matrix<float>* outputs) const {
  constexpr float kLeastLog = -1e4F;
  if (!std::isfinite(outputs->Sum())) Fail<DivergenceError>("the net's outputs are not finite");
  if (model_.IsRecognizer() && !gives_probabilities_) {
    outputs->ApplyLogSoftMaxPerRow();
    return outputs->ApplyFloor(kLeastLog);
  }
  if (!gives_probabilities_) outputs->ApplySoftMaxPerRow();
  outputs->ApplyFloor(kernels::kLeastProbability);
  outputs->ApplyLog();
}

void SpeechScorer::Score(const FeatureStore& store, std::span<const Speech> speeches,
                         const Take& take) {
  struct Window {
    size_t speech;
    int32 first;
    int32 outputs;
  };
  const Normalizer normalizer(model_, store, speeches);
  const Nnet& nnet = model_.nnet;
  const int32 stride = model_.frame_subsampling_factor;
  const int32 context = nnet.LeftContext() + nnet.RightContext();
  const int32 most_outputs = std::clamp((1 << 24) / nnet.OutputDim(), 1, 1 << 15);
  for (Window next{}; next.speech < speeches.size();) {
    std::vector<Window> batch;
    for (int32 taken = 0; next.speech < speeches.size() && taken < most_outputs;) {
      const int32 left = Outputs(speeches[next.speech]) - next.first;
      next.outputs = std::min(left, most_outputs);
      if (left > 0) batch.push_back(next);
      taken += next.outputs + context / stride;
      next = next.outputs == left ? Window{next.speech + 1, 0, 0}
                                  : Window{next.speech, next.first + next.outputs, 0};
    }
    std::vector<Matrix<float>> rows(batch.size());
    ParallelFor(std::ssize(batch), [&](int64 i) {
      const auto [speech, first, outputs] = batch[i];
      rows[i] = normalizer.Read(speeches[speech], first * stride - nnet.LeftContext(),
                                (outputs - 1) * stride + 1 + context);
    });
    rows = inference_.Compute(rows);
    ShareOut(std::ssize(batch), [&](int32 /*worker*/, int64 i) {
      const auto [speech, first, outputs] = batch[i];
      ToLogProbabilities(&rows[i]);
      take(speech, rows[i], first + outputs == Outputs(speeches[speech]));
    });
  }
}

}  // namespace doppio::detail
