// The task of training a recogniser on audio and transcripts.

#include <algorithm>
#include <cmath>

#include "doppio/feat/cmvn.h"
#include "io/stream/input.h"
#include "matrix/dense/ctc-targets.h"
#include "nnet/ctc/ctc-recipe.h"
#include "nnet/ctc/ctc-step-runner.h"
#include "nnet/ctc/speech-set.h"
#include "nnet/data/front-end.h"
#include "nnet/decode/transcriber.h"
#include "nnet/model/editing.h"
#include "nnet/model/scores.h"
#include "nnet/train/task.h"
#include "runtime/interrupt.h"

namespace doppio::detail {
namespace {

DataDir ListTranscribed(const DataSource& source, Pipes pipes) {
  CheckIsAudioAlone(source);
  return ReadDataDir(source.dir, pipes, DataDir::kTranscripts);
}

/// A net that lies in a recogniser's folder brings its tokens and its features with it.
Classifier GivenRecognizer(const TrainingOptions& options) {
  Classifier model;
  const std::filesystem::path& path = options.init_model;
  if (!options.nnet_config.empty()) model.nnet = Nnet::FromConfig(options.nnet_config);
  if (path.empty()) return model;
  if (path.filename() == ExperimentDir::kNet &&
      exists(path.parent_path() / ExperimentDir::kSettings)) {
    Classifier whole = LoadClassifier(path.parent_path());
    if (whole.IsRecognizer()) return whole;
  }
  model.nnet = ReadKaldiObject<AcousticModel>(path).nnet;
  return model;
}

class CtcTask : public Task {
 public:
  CtcTask(const TrainingOptions& options, const Cluster& cluster)
      : options_(options),
        cluster_(cluster),
        listed_(ListTranscribed(options.train, options.pipes)),
        model_(GivenRecognizer(options)) {
    if (!options.valid.IsEmpty()) listed_valid_ = ListTranscribed(options.valid, options.pipes);
    if (!model_.IsRecognizer()) {
      model_.sample_rate = RecognizerRate(UsualSampleRate(listed_));
      model_.frame_subsampling_factor = 3;
      model_.normalized_globally = true;
    }
    model_.frame_subsampling_factor = options.frame_subsampling_factor.value_or(Stride());
    options_.frame_subsampling_factor = Stride();
    const int32 inputs = model_.nnet.InputDim() + model_.nnet.IvectorDim();
    if (options.GivesNet() && inputs != Bands()) {
      Fail("{}: the net takes {} inputs, but the features at {} Hz have {}", NetName(), inputs,
           model_.sample_rate, Bands());
    }
  }

  void ReadData(const ReadOptions& read, std::optional<Cmvn> /*cmvn*/) override {
    train_ =
        std::make_unique<SpeechSet>(std::exchange(listed_, {}), model_.sample_rate, read, Stride());
    if (listed_valid_ && read.shard == 0) {
      valid_ = std::make_unique<SpeechSet>(*listed_valid_, model_.sample_rate, read.scratch_dir);
    }
    const auto known = static_cast<int32>(model_.labels.size());
    model_.labels = Alphabet::Extended(model_.labels, train_->texts);
    if (options_.GivesNet()) WithLocation(NetName(), [&] { FitGivenNet(known); });
    if (known == 0) model_.cmvn_stats = MeasureFeatures();
    // No rank but the first decodes.
    model_.language_model =
        LanguageModel::Estimate(read.shard == 0 ? train_->texts : std::vector<std::string>());
    const DataSummary& data = train_->summary;
    SettleCtcOptions(data, cluster_.Size(), &options_);
    schedule_ = std::make_unique<Schedule>(options_, std::ranges::max(train_->shard_frames), 0,
                                           static_cast<int32>(data.frames / data.utterances));
  }

  const TrainingOptions& Options() const override { return options_; }
  const Schedule& Plan() const override { return *schedule_; }
  DataSummary TrainingData() const override { return train_->summary; }
  std::optional<DataSummary> ValidationData() const override {
    return valid_ ? std::optional(valid_->summary) : std::nullopt;
  }
  Classifier& Model() override { return model_; }

  void MakeFirstNet() override {
    if (!options_.GivesNet()) model_.nnet = MakeTdnnf(TdnnfShapeOf(options_, Bands(), Tokens()));
    if (options_.nnet_config.empty()) SetDecay(options_, train_->summary.utterances, &model_.nnet);
  }

  void Begin() override {
    const Alphabet alphabet(model_.labels);
    std::vector<Batcher::Length> lengths;
    size_t most_tokens = 0;
    for (const Speech& speech : train_->shard) {
      const std::vector<int32>& tokens = tokens_.emplace_back(alphabet.SpellText(speech.text));
      lengths.push_back({speech.stored.frames, static_cast<int32>(LeastCtcFrames(tokens))});
      most_tokens = std::max(most_tokens, tokens.size());
    }
    const Nnet& nnet = model_.nnet;
    batcher_ = std::make_unique<Batcher>(
        std::move(lengths), Changes(),
        Batcher::Sizes{options_.minibatch_size, options_.shuffle_buffer,
                       (nnet.LeftContext() + nnet.RightContext()) / Stride() / 2},
        SeedFor(SeedPurpose::kShuffling, options_.srand, cluster_.Rank(), 0));
    steps_ = std::make_unique<CtcStepRunner>(
        nnet, batcher_->Buckets(), static_cast<int32>(most_tokens), model_.cmvn_stats, options_);
    buffer_ = std::make_unique<SpeechBuffer>(*train_);
  }

  void Read(std::istream& in) override { steps_->Read(in); }
  void Write(std::ostream& out) const override { steps_->Write(out); }

  Trained Train(int32 x, float rate_factor, const Progress& progress) override {
    SeedRandom(SeedFor(SeedPurpose::kDropout, options_.srand, cluster_.Rank(), x));
    PlanEpoch(schedule_->EpochOf(x));
    const auto [first, end] = schedule_->Steps(x, std::ssize(plan_.minibatches));
    int64 frames = 0;
    for (int64 step = first; step < end; ++step) {
      CheckInterrupt();
      const Minibatch& minibatch = plan_.minibatches[step];
      const double share = static_cast<double>(step + 1 - first) / static_cast<double>(end - first);
      SetLearningRate(rate_factor * schedule_->RateAt(x + share), &model_.nnet);
      steps_->Train(minibatch.bucket, ClipsOf(minibatch));
      for (const auto& pick : minibatch.picks)
        frames += train_->shard[pick.utterance].stored.frames;
      progress(share);
    }
    return {steps_->TakeTotals(), frames};
  }

  /// By the best path, which takes far less time than an epoch.
  std::optional<Evaluation> Validate() override {
    return valid_ ? std::optional(Score(*valid_->store, valid_->shard, {.beam = 1})) : std::nullopt;
  }

  void MeasureStatistics() override {
    constexpr int64 kOutputs = 200000;
    PlanEpoch(schedule_->Epochs() - 1);
    steps_->BeginMeasuring();
    for (int64 outputs = 0; const Minibatch& minibatch : plan_.minibatches) {
      if (outputs >= kOutputs) break;
      steps_->Measure(minibatch.bucket, ClipsOf(minibatch));
      for (const auto& pick : minibatch.picks) outputs += pick.timing.outputs;
    }
  }

  std::optional<Evaluation> Finish(bool scores) override {
    constexpr int64 kSampleFrames = 50000;
    steps_.reset();
    buffer_.reset();
    if (!scores) return std::nullopt;
    if (valid_) return Score(*valid_->store, valid_->shard, {});
    return Score(*train_->store, train_->Sample(kSampleFrames), {});
  }

 private:
  int32 Stride() const { return model_.frame_subsampling_factor; }
  int32 Bands() const { return RecognizerBands(model_.sample_rate); }
  int32 Tokens() const { return static_cast<int32>(model_.labels.size()); }
  Augmentation Changes() const { return {options_.augmentation.value(), Stride()}; }
  std::string NetName() const {
    return options_.init_model.empty() ? options_.nnet_config : options_.init_model;
  }

  void FitGivenNet(int32 known_tokens) {
    if (model_.nnet.OutputDim() != Tokens()) ResizeOutputs(Tokens(), known_tokens, &model_.nnet);
    ResetForTraining(&model_.nnet);
  }

  Matrix<double> MeasureFeatures() const {
    constexpr int64 kFrames = 200000;
    const int32 bands = Bands();
    Matrix<double> stats(2, bands + 1, kSetZero, kStrideEqualNumCols);
    for (const Speech& speech : train_->Sample(kFrames)) {
      Matrix<float> rows(speech.stored.frames, bands, kUndefined, kStrideEqualNumCols);
      train_->store->Read(speech.stored, 0, &rows);
      MoveToLevel(speech.stored, &rows);
      AccumulateCmvnStats(rows, &stats);
    }
    std::vector<double> sums(stats.Data(), stats.Data() + stats.View().shape.Size());
    cluster_.Sum(&sums);
    std::ranges::copy(sums, stats.Data());
    // A band that is always silent must not be magnified, so its variance is taken to be 1.
    for (int32 c = 0; c < bands; ++c) {
      stats(1, c) =
          std::max(stats(1, c), std::pow(stats(0, c), 2) / stats(0, bands) + stats(0, bands));
    }
    return stats;
  }

  void PlanEpoch(int32 epoch) {
    if (std::exchange(epoch_, epoch) == epoch) return;
    plan_ = batcher_->Plan(epoch);
    loaded_ = -1;
  }

  void Load(int32 bufferful) {
    if (std::exchange(loaded_, bufferful) == bufferful) return;
    buffer_->Load(plan_.bufferfuls[bufferful]);
    if (bufferful + 1 < std::ssize(plan_.bufferfuls)) {
      buffer_->Prefetch(plan_.bufferfuls[bufferful + 1]);
    } else if (bufferful > 0 && epoch_ + 1 < schedule_->Epochs()) {
      buffer_->Prefetch(batcher_->Bufferfuls(epoch_ + 1)[0]);
    }
  }

  std::vector<ClipToTrain> ClipsOf(const Minibatch& minibatch) {
    Load(minibatch.bufferful);
    const std::vector<Minibatch::Pick>& picks = minibatch.picks;
    const auto energies = [&](size_t i) { return (*buffer_)[picks[i % picks.size()].utterance]; };
    std::vector<ClipToTrain> clips;
    for (size_t i = 0; i < picks.size(); ++i) {
      const auto& [utterance, timing] = picks[i];
      clips.push_back(
          {Changes().DrawClip(timing, energies(i + picks.size() - 1), energies(i), energies(i + 1),
                              Bands(), batcher_->ClipStream(epoch_, utterance)),
           timing.outputs, tokens_[utterance]});
    }
    return clips;
  }

  Evaluation Score(const FeatureStore& store, const std::vector<Speech>& speeches,
                   const RecognizerOptions& search) const {
    const std::vector<Transcript> said = Transcriber(model_, search).Transcribe(store, speeches);
    Evaluation evaluation;
    evaluation.errors.emplace();
    for (size_t i = 0; i < said.size(); ++i) AddToEvaluation(speeches[i], said[i], &evaluation);
    return evaluation;
  }

  TrainingOptions options_;
  const Cluster& cluster_;
  DataDir listed_;
  std::optional<DataDir> listed_valid_;
  Classifier model_;
  std::unique_ptr<SpeechSet> train_;
  std::unique_ptr<SpeechSet> valid_;
  std::unique_ptr<Schedule> schedule_;
  std::vector<std::vector<int32>> tokens_;  ///< of each utterance of the shard
  std::unique_ptr<Batcher> batcher_;
  std::unique_ptr<CtcStepRunner> steps_;
  std::unique_ptr<SpeechBuffer> buffer_;
  int32 epoch_ = -1;
  EpochPlan plan_;
  int32 loaded_ = -1;  ///< the plan's bufferful that is on the device
};

}  // namespace

std::unique_ptr<Task> NewCtcTask(const TrainingOptions& options, const Cluster& cluster) {
  return std::make_unique<CtcTask>(options, cluster);
}

}  // namespace doppio::detail
