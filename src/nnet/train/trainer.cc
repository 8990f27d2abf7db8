#include "doppio/nnet/trainer.h"

#include <algorithm>
#include <sstream>

#include "base/check.h"
#include "doppio/base/log.h"
#include "doppio/base/random.h"
#include "doppio/base/timer.h"
#include "io/stream/files.h"
#include "io/stream/input.h"
#include "kernels/gemm.h"
#include "nnet/components/checks.h"
#include "nnet/model/scores.h"
#include "nnet/train/decoding-files.h"
#include "nnet/train/experiment-dir.h"
#include "nnet/train/option-table.h"
#include "nnet/train/rank-trainer.h"
#include "nnet/train/recipe.h"
#include "nnet/train/report.h"
#include "nnet/train/settings.h"
#include "nnet/train/training-inputs.h"

namespace doppio {
namespace detail {
namespace {

const Cluster& Alone() {
  static const Cluster kAlone;
  return kAlone;
}

/// Sets the switch for as long as it lives.
class Tf32Scope {
 public:
  explicit Tf32Scope(bool on) : before_(std::exchange(kernels::allow_tf32, on)) {}
  Tf32Scope(const Tf32Scope&) = delete;
  Tf32Scope& operator=(const Tf32Scope&) = delete;
  ~Tf32Scope() { kernels::allow_tf32 = before_; }

 private:
  bool before_;
};

}  // namespace
}  // namespace detail

using detail::Checkpoint;
using detail::ExperimentDir;
using detail::Fail;

/// Only rank 0 uses the experiment's files.
class Trainer::State {
 public:
  State(TrainingOptions options, const std::filesystem::path& exp_dir, const Cluster& cluster)
      : options_(std::move(options)),
        cluster_(cluster),
        dir_(exp_dir),
        inputs_(ReadInputs()),
        shape_(detail::ChooseChunks(options_, inputs_.model.nnet, inputs_.train)),
        schedule_(
            options_, std::ranges::max(inputs_.train.shard_frames),
            options_.GivesNet() || options_.add_layers_period == 0 ? 0 : options_.hidden_layers - 1,
            shape_.frames) {
    Classifier& model = inputs_.model;
    const detail::Settings data = detail::DataSettings(
        inputs_.train, inputs_.valid ? &*inputs_.valid : nullptr, model.labels);
    CheckRanksAgree();
    if (IsLeader()) CheckUnchanged(checkpoint_.data, data);
    checkpoint_.data = data;
    const bool resumed = !checkpoint_.history.empty();
    if (!resumed) MakeFirstNet();
    std::istringstream net(cluster_.Broadcast(checkpoint_.nnet));
    detail::WithLocation(resumed ? CheckpointName() : "the net", [&] {
      detail::CheckedInt("the number of iterations", Done(), 0, schedule_.Iterations());
      model.nnet.Read(net, /*binary=*/true);
      detail::CheckIsClassifier(model);
      rank_trainer_ = std::make_unique<detail::RankTrainer>(
          options_, schedule_, shape_, inputs_.train.on_disk, cluster_, &model.nnet,
          resumed ? &checkpoint_ : nullptr);
    });
    if (!IsLeader()) return;
    if (const auto backup = options_.restart ? dir_.BackUp() : std::nullopt) {
      detail::Warn(fmt::format("moved the earlier run to {}", backup->string()));
    }
    if (IsFinished() && Done() < schedule_.Iterations() && !is_from_previous_) RefuseToReplace();
    if (!IsFinished()) detail::AddDecodingFiles(options_, inputs_.train, dir_, &model);
  }

  TrainingPlan Plan() const {
    const Classifier& model = inputs_.model;
    return {std::ssize(inputs_.train.utterances),
            inputs_.train.frames,
            model.nnet.OutputDim(),
            model.sample_rate,
            model.nnet.NumParameters(),
            schedule_.Epochs(),
            schedule_.Iterations(),
            Done(),
            IsFinished()};
  }

  Classifier Run(const TrainingObserver& observer) {
    const detail::Tf32Scope tf32(options_.tf32);
    int32 x = Done();
    try {
      for (; x < schedule_.Iterations(); ++x) Iterate(x, observer);
      return Finish();
    } catch (DivergenceError& error) {
      x = std::min(x, schedule_.Iterations() - 1);
      detail::Rethrow(
          error,
          "training diverged in epoch {}, and the objective is not finite ({}); try a learning "
          "rate below {}",
          schedule_.EpochOf(x) + 1, error.what(), schedule_.LearningRate(x));
    } catch (OutOfMemoryError& error) {
      detail::Rethrow(error, "{}; try a smaller minibatch, shuffle buffer or net", error.what());
    }
  }

 private:
  bool IsLeader() const { return cluster_.Rank() == 0; }
  bool IsFinished() const { return dir_.Has(ExperimentDir::kNet); }
  int32 Done() const { return static_cast<int32>(checkpoint_.history.size()); }
  std::string CheckpointName() const { return dir_.Path() / ExperimentDir::kCheckpoint; }

  [[noreturn]] void RefuseToReplace() const {
    Fail("{}: has a model from another run; {}", dir_.Path().string(), kWayOut);
  }

  void CheckUnchanged(const detail::Settings& stored, const detail::Settings& present) const {
    if (checkpoint_.history.empty()) return;  // The run is new.
    const std::string differences = detail::Differences(stored, present);
    if (differences.empty()) return;
    Fail("{}: has {} with other settings: {}. Undo that, {}", dir_.Path().string(),
         IsFinished() ? "a finished model" : "an unfinished run", differences, kWayOut);
  }

  /// All that can be checked quickly comes before the frames.
  detail::TrainingInputs ReadInputs() {
    SeedRandom(options_.srand);
    detail::ListedInputs listed(options_);
    LoadCheckpoint();
    if (listed.train.audio) listed.SetCmvn(SettleCmvn());
    cluster_.Connect();
    const detail::Settings settings = detail::OptionSettings(options_, cluster_.Size());
    CheckUnchanged(checkpoint_.options, settings);
    checkpoint_.options = settings;
    return {std::move(listed),
            {options_.scratch_dir.empty() ? dir_.Path() : options_.scratch_dir,
             options_.skip_bad_utterances, cluster_.Rank(), cluster_.Size()}};
  }

  /// A checkpoint of audio that lacks the setting is from a release that normalised by speaker. Its
  /// own command must go on resuming it, so the setting stays out unless it is given.
  Cmvn SettleCmvn() {
    const bool is_older = !checkpoint_.history.empty() && checkpoint_.options["cmvn"].is_null();
    if (is_older && options_.cmvn) checkpoint_.options["cmvn"] = "speaker";
    if (!is_older && !options_.cmvn) options_.cmvn = Cmvn::kGlobal;
    return options_.cmvn.value_or(Cmvn::kSpeaker);
  }

  void LoadCheckpoint() {
    if (IsLeader()) dir_.Claim();
    const std::string bytes =
        cluster_.Broadcast(IsLeader() && !options_.restart ? ReadSoundCheckpoint() : "");
    if (!bytes.empty()) checkpoint_ = Checkpoint::Decode(bytes);
  }

  /// The latest that is not damaged; empty for a new run.
  std::string ReadSoundCheckpoint() {
    const auto read = [&](const char* file) {
      std::string bytes = detail::ReadWholeFile(dir_.Path() / file, size_t{1} << 40);
      detail::WithLocation((dir_.Path() / file).string(), [&] { Checkpoint::Decode(bytes); });
      return bytes;
    };
    if (!dir_.Has(ExperimentDir::kCheckpoint)) {
      if (IsFinished() || dir_.Has(ExperimentDir::kAcousticModel)) RefuseToReplace();
      if (!dir_.Has(ExperimentDir::kPreviousCheckpoint)) {
        RefuseOthersFiles();
        return "";
      }
    }
    std::string fault;
    try {
      return read(ExperimentDir::kCheckpoint);
    } catch (const Error& error) {
      fault = error.what();
    }
    try {
      std::string bytes = read(ExperimentDir::kPreviousCheckpoint);
      detail::Warn(fault + "; going on from the checkpoint before it");
      is_from_previous_ = true;
      return bytes;
    } catch (const Error&) {
      Fail("{}; {}", fault, kWayOut);
    }
  }

  /// A run writes its checkpoint before any other file, so with none these are not a run's.
  void RefuseOthersFiles() const {
    for (const char* file :
         std::span(ExperimentDir::kFiles)
             .first(ExperimentDir::kFiles.size() - ExperimentDir::kDecodingFiles)) {
      if (!dir_.Has(file)) continue;
      Fail("{}: is not from this run, and would be lost; {}", (dir_.Path() / file).string(),
           kWayOut);
    }
  }

  void CheckRanksAgree() const {
    detail::Settings settings = detail::DataSettings(inputs_.train, nullptr, inputs_.model.labels);
    settings.update(checkpoint_.options);
    for (const auto& [key, setting] : settings.items()) {
      const auto [name, value] = detail::DescribeSetting(key, setting);
      if (const std::string first = cluster_.Broadcast(value); first != value) {
        Fail("{} is {} on rank 0, but {} on rank {}", name, first, value, cluster_.Rank());
      }
    }
  }

  void MakeFirstNet() {
    Classifier& model = inputs_.model;
    if (!options_.GivesNet()) {
      const auto classes = static_cast<int32>(model.labels.size());
      model.nnet = detail::FirstNet(options_, inputs_.train, classes, cluster_);
    }
    checkpoint_.nnet = detail::KaldiBytes(model.nnet, /*with_marker=*/false);
  }

  void Iterate(int32 x, const TrainingObserver& observer) {
    detail::Iteration& done =
        checkpoint_.history.emplace_back(rank_trainer_->Iterate(x, [&](double share) {
          if (IsLeader() && observer.on_progress)
            observer.on_progress((x + share) / schedule_.Iterations());
        }));
    if (!schedule_.StartsEpoch(x + 1)) {
      std::vector<double> due = {since_checkpoint_.Elapsed() >= options_.checkpoint_seconds ? 1.0
                                                                                            : 0};
      cluster_.Sum(&due);
      if (due[0] > 0) SaveCheckpoint();
      return;
    }
    detail::Iteration epoch;
    for (auto it = checkpoint_.history.rbegin();
         it != checkpoint_.history.rend() && it->epoch == done.epoch; ++it) {
      epoch.frames += it->frames;
      epoch.seconds += it->seconds;
      epoch.objective += it->objective;
    }
    const EpochReport report{done.epoch, done.learning_rate, epoch.objective.Mean(),
                             epoch.FramesPerSecond(), Validate()};
    if (report.valid && report.valid->accuracy) {
      done.valid_objective = report.valid->accuracy->objective;
      done.valid_frame_accuracy = report.valid->accuracy->frame_accuracy;
    }
    SaveCheckpoint();
    if (IsLeader() && observer.on_epoch) observer.on_epoch(report);
  }

  std::optional<Evaluation> Validate() {
    if (!inputs_.valid) return std::nullopt;
    Evaluation evaluation = detail::EvaluateSet(inputs_.model, *inputs_.valid);
    accuracy_ = evaluation.accuracy;
    return evaluation;
  }

  void SaveCheckpoint() {
    rank_trainer_->Save(&checkpoint_);
    if (IsLeader()) {
      // A damaged checkpoint must not take the place of the sound one before it.
      dir_.WriteCheckpoint(checkpoint_.Encode(), !std::exchange(is_from_previous_, false));
      WriteReports();
    }
    since_checkpoint_.Reset();
  }

  void WriteReports() const {
    detail::RunReport report{
        checkpoint_.history,
        schedule_.Iterations(),
        {},
        inputs_.model.labels,
        accuracy_,
        inputs_.valid ? "the validation data" : "a sample of the training data"};
    for (const detail::Settings* part : {&checkpoint_.data, &checkpoint_.options}) {
      for (const auto& [key, value] : part->items()) {
        if (!value.is_null()) report.settings.push_back(detail::DescribeSetting(key, value));
      }
    }
    dir_.Write(ExperimentDir::kMetrics, MetricsLines(checkpoint_.history));
    dir_.Write(ExperimentDir::kReport, report.Html());
  }

  /// The priors are the net's mean output.
  void SetPriors() {
    constexpr int64 kFrames = 50000;
    const detail::FramesOnDisk& shard = inputs_.train.on_disk;
    SeedRandom(options_.srand);
    const detail::Scores scores = ScorePieces(
        inputs_.model.nnet, shard, SamplePieces(shard, kFrames / cluster_.Size(), options_.srand));
    accuracy_ = scores.ToAccuracy();
    std::vector<double> sums(scores.output_sum.Data(),
                             scores.output_sum.Data() + scores.output_sum.Dim());
    cluster_.Sum(&sums);
    SubVector<double> priors(sums.data(), scores.output_sum.Dim());
    priors.Scale(1 / priors.Sum());
    inputs_.model.priors = Vector<float>(priors);
  }

  Classifier Finish() {
    rank_trainer_->Finish();
    rank_trainer_.reset();
    if (options_.rescale_layers) detail::RescaleLayers(&inputs_.model.nnet);
    SetPriors();
    if (IsLeader() && !IsFinished()) {
      Validate();
      WriteReports();
      if (const auto backup = SaveClassifier(inputs_.model, dir_.Path())) {
        detail::Warn(
            fmt::format("moved files that the model would replace to {}", backup->string()));
      }
    }
    return std::move(inputs_.model);
  }

  static constexpr const char* kWayOut =
      "choose another directory, or give --restart to move what is there to a backup";

  TrainingOptions options_;
  const Cluster& cluster_;
  ExperimentDir dir_;
  Checkpoint checkpoint_;
  bool is_from_previous_ = false;
  detail::TrainingInputs inputs_;
  detail::ChunkShape shape_;
  detail::Schedule schedule_;
  std::unique_ptr<detail::RankTrainer> rank_trainer_;
  std::optional<Accuracy> accuracy_;  ///< the latest, for the report
  Timer since_checkpoint_;
};

Trainer::Trainer(const TrainingOptions& options, const std::filesystem::path& exp_dir,
                 const Cluster* cluster) {
  detail::CheckOptions(options);
  state_ =
      std::make_unique<State>(options, exp_dir, cluster != nullptr ? *cluster : detail::Alone());
}

Trainer::~Trainer() = default;

TrainingPlan Trainer::Plan() const {
  DOPPIO_CHECK(state_ != nullptr, "the run is over");
  return state_->Plan();
}

Classifier Trainer::Run(const TrainingObserver& observer) {
  DOPPIO_CHECK(state_ != nullptr, "the run is over; a new Trainer resumes it");
  return std::exchange(state_, nullptr)->Run(observer);
}

}  // namespace doppio
