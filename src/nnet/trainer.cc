#include "doppio/nnet/trainer.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "doppio/base/check.h"
#include "doppio/base/random.h"
#include "doppio/base/text.h"
#include "doppio/base/timer.h"
#include "doppio/feat/kaldi-options.h"
#include "doppio/nnet/affine-components.h"
#include "doppio/nnet/data-set.h"

namespace doppio {
namespace {

using detail::DataDir;
using detail::Fail;

void CheckOptions(const TrainingOptions& options) {
  constexpr int32 kMost = std::numeric_limits<int32>::max();
  detail::CheckedInt("the number of epochs", options.epochs, 1, kMost - 1);
  detail::CheckedInt("the minibatch size", options.minibatch_size, 1, kMost);
  for (const float rate :
       {options.initial_learning_rate, options.final_learning_rate.value_or(1)}) {
    if (!std::isfinite(rate) || rate <= 0) {
      Fail("a learning rate is {} but must be finite and positive", rate);
    }
  }
}

DataDir ReadLabelledDir(const std::filesystem::path& path, Pipes pipes) {
  DataDir dir = detail::ReadDataDir(path, pipes);
  if (!dir.has_labels) {
    Fail("{}: no such file; it needs a line 'utterance label' for each utterance",
         (path / "utt2label").string());
  }
  return dir;
}

/// Numbers by value and then words by their bytes, so that the labels 0 to n are outputs 0 to n.
std::vector<std::string> SortedLabels(const DataDir& dir) {
  std::set<std::string> distinct;
  for (const detail::Utterance& utterance : dir.utterances) distinct.insert(utterance.label);
  if (distinct.size() < 2) {
    Fail("{}: every utterance has the label {}, but training needs two labels or more",
         (dir.path / "utt2label").string(), detail::Quote(*distinct.begin()));
  }
  std::vector<std::string> labels(distinct.begin(), distinct.end());
  const auto digits = [](const std::string& label) {
    return label.find_first_not_of("0123456789") == std::string::npos ? label.size() : ~size_t{0};
  };
  std::stable_sort(labels.begin(), labels.end(),
                   [&](const auto& a, const auto& b) { return digits(a) < digits(b); });
  return labels;
}

Nnet DefaultNet(size_t labels) {
  constexpr const char* kAffine =
      "AffineComponentPreconditionedOnline alpha=4 num-samples-history=2000 update-period=4 "
      "rank-in=20 rank-out=80 max-change-per-sample=0.075";
  Nnet nnet;
  nnet.Append(fmt::format("SpliceComponent input-dim={} left-context=7 right-context=7",
                          MfccOptions().num_ceps));
  for (int layer = 0; layer < 2; ++layer) {
    nnet.Append(fmt::format("{} input-dim={} output-dim=800 param-stddev=0.0353553 bias-stddev=0.5",
                            kAffine, nnet.OutputDim()));
    nnet.Append("PnormComponent input-dim=800 output-dim=160 p=2");
    nnet.Append("NormalizeComponent dim=160");
  }
  nnet.Append(
      fmt::format("{} input-dim=160 output-dim={} param-stddev=0 bias-stddev=0", kAffine, labels));
  nnet.Append(fmt::format("SoftmaxComponent dim={}", labels));
  return nnet;
}

Nnet ConfiguredNet(const std::filesystem::path& config, size_t labels) {
  Nnet nnet = Nnet::FromConfig(config);
  detail::WithPlace(config.string(), [&] {
    detail::CheckIsClassifier(nnet, labels);
    if (nnet.Trainable().empty()) Fail("the net has no component that can be trained");
  });
  return nnet;
}

float LearningRate(const TrainingOptions& options, int32 epoch) {
  const double first = options.initial_learning_rate;
  const double ratio = options.final_learning_rate ? *options.final_learning_rate / first : 0.1;
  return static_cast<float>(first *
                            std::pow(ratio, (epoch - 1.0) / std::max(options.epochs - 1, 1)));
}

/// One pass in a new order. The preconditioners start afresh, as they do in Kaldi's recipes.
EpochReport TrainEpoch(const detail::Frames& frames, const TrainingOptions& options, int32 epoch,
                       const TrainingObserver& observer, Nnet* nnet) {
  const Timer timer;
  const float rate = LearningRate(options, epoch);
  for (detail::TrainableComponent* component : nnet->Trainable()) {
    component->SetLearningRate(rate);
    component->RestartPreconditioning();
  }
  const double count = frames.features.NumRows();
  const std::vector<int32> order =
      detail::RandomPermutation(frames.features.NumRows(), detail::NextRandomStream());
  const double sum =
      detail::TrainOnFrames(frames, order, options.minibatch_size, nnet, [&](int64 done) {
        if (!observer.on_progress) return;
        observer.on_progress((epoch - 1 + static_cast<double>(done) / count) / options.epochs);
      });
  // No objective has seen the last update yet.
  for (const detail::TrainableComponent* component : nnet->Trainable()) {
    if (std::isfinite(component->Params().FrobeniusNorm())) continue;
    Fail<DivergenceError>("the weights have overflowed");
  }
  return {epoch, rate, sum / count, count / timer.Elapsed(), std::nullopt};
}

}  // namespace

Classifier TrainClassifier(const std::filesystem::path& data_dir, const TrainingOptions& options,
                           const TrainingObserver& observer) {
  // All that can be checked quickly comes before the features.
  CheckOptions(options);
  const DataDir train_dir = ReadLabelledDir(data_dir, options.pipes);
  std::optional<DataDir> valid_dir;
  if (!options.valid.empty()) valid_dir = ReadLabelledDir(options.valid, options.pipes);
  Classifier classifier{{}, SortedLabels(train_dir), 0, train_dir.has_speakers};
  const size_t labels = classifier.labels.size();
  SeedRandom(options.srand);
  classifier.nnet =
      options.nnet_config.empty() ? DefaultNet(labels) : ConfiguredNet(options.nnet_config, labels);

  const detail::DataSet train(train_dir, classifier);
  classifier.sample_rate = train.SampleRate();
  std::optional<detail::DataSet> valid;
  if (valid_dir) valid.emplace(*valid_dir, classifier);
  if (observer.on_start) {
    observer.on_start({train.NumUtterances(), train.GetFrames().features.NumRows(),
                       std::ssize(classifier.labels), classifier.nnet.NumParameters(),
                       classifier.sample_rate});
  }

  for (int32 epoch = 1; epoch <= options.epochs; ++epoch) {
    try {
      EpochReport report =
          TrainEpoch(train.GetFrames(), options, epoch, observer, &classifier.nnet);
      if (valid) report.valid = valid->Evaluate(classifier);
      if (observer.on_epoch) observer.on_epoch(report);
    } catch (const DivergenceError& error) {
      Fail<DivergenceError>(
          "training diverged in epoch {}, and the objective is not finite ({}); try a learning "
          "rate below {}",
          epoch, error.what(), LearningRate(options, epoch));
    } catch (const OutOfMemoryError& error) {
      Fail<OutOfMemoryError>("{}; try a smaller minibatch or net", error.what());
    }
  }
  return classifier;
}

}  // namespace doppio
