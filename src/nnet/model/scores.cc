#include "nnet/model/scores.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.h"
#include "io/stream/files.h"
#include "kernels/training/minibatch.h"
#include "nnet/components/nnet2/simple-components.h"
#include "nnet/data/front-end.h"
#include "nnet/decode/alphabet.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"
#include "nnet/model/net-runner.h"

namespace doppio::detail {

std::optional<Nnet> WithoutDropout(const Nnet& nnet) {
  const auto is_dropout = [](const auto& each) { return each->Type() == DropoutComponent::kType; };
  if (nnet.Format() == NnetFormat::kNnet3 || std::ranges::none_of(NetParts::All(nnet), is_dropout))
    return std::nullopt;
  std::istringstream in(KaldiBytes(nnet, /*with_marker=*/false));
  Nnet copy;
  copy.Read(in, /*binary=*/true);
  RemoveDropout(&copy);
  return copy;
}

bool GivesProbabilities(const Nnet& nnet) {
  const Component* last = NetParts::FlowOf(nnet).LastComponent();
  return nnet.Format() == NnetFormat::kNnet2 ||
         (last != nullptr && last->Type() == SoftmaxComponent::kType);
}

namespace {

class Scorer {
 public:
  Scorer(const Nnet& nnet, const FramesOnDisk& on_disk)
      : nnet_(nnet),
        on_disk_(on_disk),
        runner_(nnet, {}),
        gives_probabilities_(GivesProbabilities(nnet)),
        utterance_sum_(nnet.OutputDim()) {
    const int32 classes = nnet.OutputDim();
    scores_.output_sum.Resize(classes);
    if (classes <= kMaxConfusedClasses) {
      scores_.confusion.assign(classes, std::vector<double>(classes));
    }
  }

  void Add(std::span<const int32> pieces) {
    const Examples read = on_disk_.Read(pieces, nnet_.LeftContext(), nnet_.RightContext());
    const auto count = static_cast<int32>(pieces.size());
    std::vector<Stretch> stretches;
    std::vector<const Example*> examples;  // the first of each piece
    for (const Example* first = read.examples.data(); const int32 piece : pieces) {
      const int32 frames = on_disk_.Pieces()[piece].frames;
      const int32 origin = first->row + nnet_.LeftContext();
      stretches.push_back({static_cast<int32>(stretches.size()),
                           {first->row, origin + frames - 1 + nnet_.RightContext()},
                           origin,
                           frames});
      examples.push_back(std::exchange(first, first + frames));
    }
    Matrix<double> logs(count, nnet_.OutputDim());
    runner_.RunAppended(CuMatrix<float>(read.features), stretches,
                        [&](CuMatrixBase<float>& rows, std::span<const Outputs> all) {
                          AddSums(&rows, all, &logs);
                          AddTargets(read, examples, rows, all);
                        });
    scores_.frames += std::ssize(read.examples);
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
  /// Adds up the probabilities, and each piece's logarithms, which it leaves in `rows`.
  void AddSums(CuMatrixBase<float>* rows, std::span<const Outputs> all, Matrix<double>* logs) {
    std::vector<Int32Pair> bounds;
    for (const Outputs& some : all) bounds.push_back({some.row, some.row + some.count});
    const CuArray<Int32Pair> ranges(bounds);
    const auto sums = [&] {
      CuMatrix<float> each(ranges.Dim(), rows->NumCols());
      each.AddRowRanges(*rows, ranges);
      return Matrix<double>(each);
    };
    if (!gives_probabilities_) {
      rows->ApplySoftMaxPerRow();
      rows->ApplyFloor(kernels::kLeastProbability);
    }
    scores_.output_sum.AddRowSumMat(1, sums());
    rows->ApplyLog();
    const Matrix<double> each = sums();
    for (int32 i = 0; i < each.NumRows(); ++i) logs->Row(all[i].owner).AddVec(1, each.Row(i));
  }

  void AddTargets(const Examples& read, const std::vector<const Example*>& examples,
                  const CuMatrixBase<float>& logs, std::span<const Outputs> all) {
    std::vector<Int32Pair> elements;
    std::vector<float> weights;
    for (const Outputs& some : all) {
      for (int32 i = 0; i < some.count; ++i) {
        const Example& example = examples[some.owner][some.first + i];
        for (const Target& target :
             std::span(read.targets).subspan(example.first_target, example.targets)) {
          elements.push_back({some.row + i, target.id});
          weights.push_back(target.weight);
        }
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
  NetRunner runner_;
  bool gives_probabilities_;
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
  if (classifier.IsRecognizer()) Alphabet::Check(classifier.labels);
  const Nnet& nnet = classifier.nnet;
  const size_t labels = classifier.labels.size();
  const NodeGraph* graph = NetParts::Graph(nnet);
  if (graph != nullptr) NetParts::FlowOf(nnet);  // It names what the net lacks.
  const int32 inputs = nnet.InputDim() + nnet.IvectorDim();
  if (const int32 dim = AudioFeatureDim(classifier); classifier.sample_rate > 0 && inputs != dim) {
    Fail("the net takes {} inputs, but the features have {}", inputs, dim);
  }
  if (static_cast<size_t>(nnet.OutputDim()) != labels) {
    Fail("the net has {} outputs, but there are {} labels", nnet.OutputDim(), labels);
  }
  if (graph != nullptr) {
    if (!graph->Find("output", Node::kOutput)->is_quadratic) return;
    Fail("the output's objective is quadratic, but classes need a linear one");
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
