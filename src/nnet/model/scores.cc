#include "nnet/model/scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.h"
#include "doppio/feat/kaldi-options.h"
#include "io/stream/files.h"
#include "nnet/components/simple-components.h"
#include "nnet/data/front-end.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"
#include "nnet/model/sliding-net.h"

namespace doppio::detail {
namespace {

/// A copy of the net without its dropout; nothing if it has none.
std::optional<Nnet> WithoutDropout(const Nnet& nnet) {
  const auto is_dropout = [](const auto& each) { return each->Type() == DropoutComponent::kType; };
  if (std::ranges::none_of(NetParts::All(nnet), is_dropout)) return std::nullopt;
  std::istringstream in(KaldiBytes(nnet, /*with_marker=*/false));
  Nnet copy;
  copy.Read(in, /*binary=*/true);
  RemoveDropout(&copy);
  return copy;
}

class Scorer {
 public:
  Scorer(const Nnet& nnet, const FramesOnDisk& on_disk)
      : nnet_(nnet), on_disk_(on_disk), sliding_(nnet), utterance_sum_(nnet.OutputDim()) {
    const int32 classes = nnet.OutputDim();
    scores_.output_sum.Resize(classes);
    if (classes <= kMaxConfusedClasses) {
      scores_.confusion.assign(classes, std::vector<double>(classes));
    }
  }

  void Add(std::span<const int32> pieces) {
    const Examples read = on_disk_.Read(pieces, nnet_.LeftContext(), nnet_.RightContext());
    const auto count = static_cast<int32>(pieces.size());
    CuMatrix<float> output_sums(count, nnet_.OutputDim());
    CuMatrix<float> log_sums(count, nnet_.OutputDim());
    sliding_.Run(CuMatrix<float>(read.features), [&](int32 first, CuMatrixBase<float>& outputs) {
      const CuArray<Int32Pair> ranges(RangesOf(pieces, read, first, outputs.NumRows()));
      output_sums.AddRowRanges(outputs, ranges);
      outputs.ApplyLog();
      log_sums.AddRowRanges(outputs, ranges);
      AddTargets(read, first, outputs);
    });
    scores_.frames += std::ssize(read.examples);
    scores_.output_sum.AddRowSumMat(1, Matrix<double>(output_sums));
    const Matrix<double> logs(log_sums);
    if (!std::isfinite(logs.Sum())) Fail<DivergenceError>("the net's outputs are not finite");
    for (int32 i = 0; i < count; ++i) {
      const int32 utterance = on_disk_.Pieces()[pieces[i]].utterance;
      if (std::exchange(utterance_, utterance) != utterance) {
        utterance_sum_.SetZero();
        scores_.decisions.emplace_back();
      }
      utterance_sum_.AddVec(1, logs.Row(i));
      utterance_sum_.Max(&scores_.decisions.back());
    }
  }

  Scores Take() { return std::move(scores_); }

 private:
  /// The rows of each piece within a window.
  std::vector<Int32Pair> RangesOf(std::span<const int32> pieces, const Examples& read, int32 first,
                                  int32 rows) const {
    std::vector<Int32Pair> ranges;
    size_t example = 0;
    for (const int32 piece : pieces) {
      const int32 frames = on_disk_.Pieces()[piece].frames;
      const int32 start = read.examples[std::exchange(example, example + frames)].row - first;
      ranges.push_back({std::clamp(start, 0, rows), std::clamp(start + frames, 0, rows)});
    }
    return ranges;
  }

  void AddTargets(const Examples& read, int32 first, const CuMatrixBase<float>& logs) {
    std::vector<Int32Pair> elements;
    std::vector<float> weights;
    auto example = std::ranges::lower_bound(read.examples, first, {}, &Example::row);
    for (; example != read.examples.end() && example->row < first + logs.NumRows(); ++example) {
      for (const Target& target :
           std::span(read.targets).subspan(example->first_target, example->targets)) {
        elements.push_back({example->row - first, target.id});
        weights.push_back(target.weight);
      }
    }
    CuArray<int32> on_device;
    logs.FindRowMaxId(&on_device);
    std::vector<int32> best;
    on_device.CopyToVec(&best);
    std::vector<float> values;
    logs.Lookup(elements, &values);
    for (size_t i = 0; i < elements.size(); ++i) {
      const auto [row, id] = elements[i];
      scores_.objective += {double{weights[i]} * values[i], weights[i]};
      if (best[row] == id) scores_.correct += weights[i];
      // A row of NaNs has no largest, and is reported with its piece.
      if (!scores_.confusion.empty() && best[row] >= 0) {
        scores_.confusion[id][best[row]] += weights[i];
      }
    }
  }

  const Nnet& nnet_;
  const FramesOnDisk& on_disk_;
  SlidingNet sliding_;
  Scores scores_;
  int32 utterance_ = -1;
  Vector<double> utterance_sum_;
};

}  // namespace

Scores ScorePieces(const Nnet& nnet, const FramesOnDisk& on_disk, std::span<const int32> pieces) {
  constexpr size_t kPiecesAtOnce = 128;
  const std::optional<Nnet> steady = WithoutDropout(nnet);
  Scorer scorer(steady ? *steady : nnet, on_disk);
  for (size_t i = 0; i < pieces.size(); i += kPiecesAtOnce) {
    scorer.Add(pieces.subspan(i, std::min(kPiecesAtOnce, pieces.size() - i)));
  }
  return scorer.Take();
}

Evaluation EvaluateSet(const Classifier& classifier, const DataSet& set) {
  std::vector<int32> all(set.on_disk.Pieces().size());
  std::iota(all.begin(), all.end(), 0);
  const Scores scores = ScorePieces(classifier.nnet, set.on_disk, all);
  Evaluation evaluation{set.frames, {}, {}};
  int64 correct = 0;
  for (size_t i = 0; i < set.utterances.size(); ++i) {
    const int32 decision = scores.decisions[i];
    evaluation.predictions.push_back({set.utterances[i], classifier.labels[decision]});
    if (!set.utterance_classes.empty() && decision == set.utterance_classes[i]) ++correct;
  }
  if (!set.has_targets) return evaluation;
  Accuracy& accuracy = evaluation.accuracy.emplace(scores.ToAccuracy());
  if (!set.utterance_classes.empty()) accuracy.utterances_correct = correct;
  return evaluation;
}

void CheckIsClassifier(const Classifier& classifier) {
  CheckCmvnStats(classifier);
  const Nnet& nnet = classifier.nnet;
  const size_t labels = classifier.labels.size();
  if (const int32 dim = MfccOptions().num_ceps;
      classifier.sample_rate > 0 && nnet.InputDim() != dim) {
    Fail("the net takes {} inputs, but the features have {}", nnet.InputDim(), dim);
  }
  if (static_cast<size_t>(nnet.OutputDim()) != labels) {
    Fail("the net has {} outputs, but there are {} labels", nnet.OutputDim(), labels);
  }
  const auto& components = NetParts::All(nnet);
  const auto last = std::find_if(components.rbegin(), components.rend(), [](const auto& component) {
    return component->Type() != SumGroupComponent::kType;
  });
  if (last == components.rend() || (*last)->Type() != SoftmaxComponent::kType) {
    Fail("the net must end in a SoftmaxComponent, so that it gives probabilities");
  }
}

}  // namespace doppio::detail
