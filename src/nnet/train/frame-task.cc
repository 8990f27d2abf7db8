// The task of training on a class for each frame.

#include <algorithm>
#include <cmath>

#include "nnet/data/shuffler.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"
#include "nnet/model/scores.h"
#include "nnet/train/decoding-files.h"
#include "nnet/train/recipe.h"
#include "nnet/train/step-runner.h"
#include "nnet/train/task.h"
#include "nnet/train/training-inputs.h"
#include "runtime/interrupt.h"

namespace doppio::detail {
namespace {

class FrameTask : public Task {
 public:
  FrameTask(const TrainingOptions& options, const Cluster& cluster)
      : options_(options), cluster_(cluster), listed_(options) {}

  bool TakesCmvn() const override { return listed_.train.audio.has_value(); }

  void ReadData(const ReadOptions& read, std::optional<Cmvn> cmvn) override {
    if (cmvn) listed_.SetCmvn(*cmvn);
    inputs_ = std::make_unique<TrainingInputs>(std::move(listed_), read);
    shape_ = ChooseChunks(options_, Net(), inputs_->train);
    const bool grows = !options_.GivesNet() && options_.add_layers_period > 0;
    schedule_ = std::make_unique<Schedule>(options_, std::ranges::max(inputs_->train.shard_frames),
                                           grows ? options_.hidden_layers - 1 : 0, shape_.frames);
  }

  const TrainingOptions& Options() const override { return options_; }
  const Schedule& Plan() const override { return *schedule_; }
  DataSummary TrainingData() const override { return inputs_->train.Summary(); }
  std::optional<DataSummary> ValidationData() const override {
    const std::optional<DataSet>& valid = inputs_->valid;
    return valid ? std::optional(valid->Summary()) : std::nullopt;
  }
  Classifier& Model() override { return inputs_->model; }

  void MakeFirstNet() override {
    if (options_.GivesNet()) return;
    Net() = FirstNet(options_, inputs_->train, static_cast<int32>(Model().labels.size()), cluster_);
  }

  void Begin() override {
    const int64 buffer =
        RoundUp(CeilDiv(options_.shuffle_buffer, shape_.frames), options_.minibatch_size);
    shuffler_ = std::make_unique<Shuffler>(
        Shard(), Net(), static_cast<int32>(buffer), schedule_->Epochs(),
        SeedFor(SeedPurpose::kShuffling, options_.srand, cluster_.Rank(), 0), shape_);
    steps_ = std::make_unique<StepRunner>(Net(), shape_, options_);
  }

  void AddFiles(const ExperimentDir& dir) override {
    AddDecodingFiles(options_, inputs_->train, dir, &Model());
  }

  void Read(std::istream& in) override { steps_->Read(in); }
  void Write(std::ostream& out) const override { steps_->Write(out); }

  Trained Train(int32 x, float rate_factor, const Progress& progress) override {
    constexpr int64 kStepsBetweenWaits = 128;
    Prepare(x, rate_factor);
    const int32 size = std::max(options_.minibatch_size / (schedule_->IsUnsettled(x) ? 2 : 1), 1);
    const auto [first, end] = schedule_->Positions(x, shuffler_->NumChunks());
    Objective objective;
    for (int64 at = first; at < end;) {
      CheckInterrupt();
      const auto [cursor, held] = shuffler_->At(schedule_->EpochOf(x), at);
      const int64 count = std::min({int64{held}, end - at, kStepsBetweenWaits * size});
      objective += steps_->Train(cursor, static_cast<int32>(count), size);
      at += count;
      progress(static_cast<double>(at - first) / static_cast<double>(end - first));
    }
    const auto frames_before = [&](int64 position) {
      return std::llround(static_cast<double>(position) /
                          static_cast<double>(shuffler_->NumChunks()) *
                          static_cast<double>(Shard().NumFrames()));
    };
    return {objective, frames_before(end) - frames_before(first)};
  }

  std::optional<Evaluation> Validate() override {
    const std::optional<DataSet>& valid = inputs_->valid;
    return valid ? std::optional(EvaluateSet(Model(), *valid)) : std::nullopt;
  }

  void MeasureStatistics() override {
    constexpr int64 kFrames = 100000;
    const auto [cursor, held] = shuffler_->At(schedule_->Epochs() - 1, 0);
    const int64 wanted = RoundUp(CeilDiv(kFrames, shape_.frames), options_.minibatch_size);
    steps_->Measure(cursor, static_cast<int32>(std::min<int64>(held, wanted)),
                    options_.minibatch_size);
  }

  std::optional<Evaluation> Finish(bool scores) override {
    steps_.reset();
    shuffler_.reset();
    if (options_.rescale_layers) RescaleLayers(&Net());
    const Accuracy on_sample = SetPriors();
    if (!scores) return std::nullopt;
    return Validate().value_or(Evaluation{.predictions = {}, .accuracy = on_sample});
  }

 private:
  Nnet& Net() { return inputs_->model.nnet; }
  const FramesOnDisk& Shard() const { return inputs_->train.on_disk; }

  void Prepare(int32 x, float rate_factor) {
    if (schedule_->AddsLayer(x)) {
      steps_.reset();
      SeedRandom(SeedFor(SeedPurpose::kGrowth, options_.srand, 0, x));
      AddHiddenLayer(options_, &Net());
      steps_ = std::make_unique<StepRunner>(Net(), shape_, options_);
    }
    if (schedule_->StartsEpoch(x)) steps_->RestartPreconditioners();
    SeedRandom(SeedFor(SeedPurpose::kDropout, options_.srand, cluster_.Rank(), x));
    SetLearningRate(rate_factor * schedule_->LearningRate(x), &Net());
    if (!schedule_->AddsLayer(x)) return;
    NetParts::Learners(Net()).end()[-2]->Update().learning_rate = options_.initial_learning_rate;
  }

  /// The priors are the net's mean output on a sample, whose accuracy it returns.
  Accuracy SetPriors() {
    constexpr int64 kFrames = 50000;
    SeedRandom(options_.srand);
    const Scores scores = ScorePieces(
        Net(), Shard(), SamplePieces(Shard(), kFrames / cluster_.Size(), options_.srand));
    std::vector<double> sums(scores.output_sum.Data(),
                             scores.output_sum.Data() + scores.output_sum.Dim());
    cluster_.Sum(&sums);
    SubVector<double> priors(sums.data(), scores.output_sum.Dim());
    priors.Scale(1 / priors.Sum());
    Model().priors = Vector<float>(priors);
    return scores.ToAccuracy();
  }

  const TrainingOptions& options_;
  const Cluster& cluster_;
  ListedInputs listed_;
  std::unique_ptr<TrainingInputs> inputs_;
  ChunkShape shape_;
  std::unique_ptr<Schedule> schedule_;
  std::unique_ptr<Shuffler> shuffler_;
  std::unique_ptr<StepRunner> steps_;
};

}  // namespace

std::unique_ptr<Task> NewFrameTask(const TrainingOptions& options, const Cluster& cluster) {
  return std::make_unique<FrameTask>(options, cluster);
}

}  // namespace doppio::detail
