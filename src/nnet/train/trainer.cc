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
#include "nnet/train/experiment-dir.h"
#include "nnet/train/option-table.h"
#include "nnet/train/rank-trainer.h"
#include "nnet/train/report.h"
#include "nnet/train/settings.h"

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
        task_(ReadTask()),
        schedule_(task_->Plan()) {
    Classifier& model = task_->Model();
    const detail::Settings data =
        detail::DataSettings(task_->TrainingData(), task_->ValidationData(), model.labels);
    CheckRanksAgree();
    if (IsLeader()) CheckUnchanged(checkpoint_.data, data);
    checkpoint_.data = data;
    const bool resumed = !checkpoint_.history.empty();
    if (!resumed) {
      task_->MakeFirstNet();
      checkpoint_.nnet = detail::KaldiBytes(model.nnet, /*with_marker=*/false);
    }
    std::istringstream net(cluster_.Broadcast(checkpoint_.nnet));
    detail::WithLocation(resumed ? CheckpointName() : "the net", [&] {
      detail::CheckedInt("the number of iterations", Done(), 0, schedule_.Iterations());
      model.nnet.Read(net, /*binary=*/true);
      detail::CheckIsClassifier(model);
      rank_trainer_ = std::make_unique<detail::RankTrainer>(task_.get(), cluster_,
                                                            resumed ? &checkpoint_ : nullptr);
    });
    if (!IsLeader()) return;
    settled_ =
        IsCtc() ? detail::OptionSettings(task_->Options(), cluster.Size()) : checkpoint_.options;
    if (const auto backup = options_.restart ? dir_.BackUp() : std::nullopt) {
      detail::Warn(fmt::format("moved the earlier run to {}", backup->string()));
    }
    if (IsFinished() && Done() < schedule_.Iterations() && !is_from_previous_) RefuseToReplace();
    if (!IsFinished()) task_->AddFiles(dir_);
  }

  TrainingPlan Plan() const {
    const Classifier& model = task_->Model();
    return {task_->TrainingData().utterances,
            task_->TrainingData().frames,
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
  bool IsCtc() const { return options_.objective == ObjectiveKind::kCtc; }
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
  std::unique_ptr<detail::Task> ReadTask() {
    SeedRandom(options_.srand);
    if (is_directory(options_.init_model)) options_.init_model /= ExperimentDir::kNet;
    auto task = (IsCtc() ? detail::NewCtcTask : detail::NewFrameTask)(options_, cluster_);
    LoadCheckpoint();
    const auto cmvn = task->TakesCmvn() ? std::optional(SettleCmvn()) : std::nullopt;
    cluster_.Connect();
    const detail::Settings settings = detail::OptionSettings(options_, cluster_.Size());
    CheckUnchanged(checkpoint_.options, settings);
    checkpoint_.options = settings;
    task->ReadData({options_.scratch_dir.empty() ? dir_.Path() : options_.scratch_dir,
                    options_.skip_bad_utterances, cluster_.Rank(), cluster_.Size()},
                   cmvn);
    return task;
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
      const bool is_spared = !IsCtc() && file == std::string_view(ExperimentDir::kLanguageModel);
      if (!dir_.Has(file) || is_spared) continue;
      Fail("{}: is not from this run, and would be lost; {}", (dir_.Path() / file).string(),
           kWayOut);
    }
  }

  void CheckRanksAgree() const {
    detail::Settings settings =
        detail::DataSettings(task_->TrainingData(), std::nullopt, task_->Model().labels);
    settings.update(checkpoint_.options);
    for (const auto& [key, setting] : settings.items()) {
      const auto [name, value] = detail::DescribeSetting(key, setting);
      if (const std::string first = cluster_.Broadcast(value); first != value) {
        Fail("{} is {} on rank 0, but {} on rank {}", name, first, value, cluster_.Rank());
      }
    }
  }

  bool IsDue(double seconds) const {
    std::vector<double> due = {since_checkpoint_.Elapsed() >= seconds ? 1.0 : 0};
    cluster_.Sum(&due);
    return due[0] > 0;
  }

  void Iterate(int32 x, const TrainingObserver& observer) {
    detail::Iteration& done =
        checkpoint_.history.emplace_back(rank_trainer_->Iterate(x, [&](double share) {
          if (IsLeader() && observer.on_progress)
            observer.on_progress((x + share) / schedule_.Iterations());
        }));
    if (!schedule_.StartsEpoch(x + 1)) {
      if (IsDue(options_.checkpoint_seconds)) SaveCheckpoint();
      return;
    }
    detail::Iteration epoch;
    for (auto it = checkpoint_.history.rbegin();
         it != checkpoint_.history.rend() && it->epoch == done.epoch; ++it) {
      epoch.frames += it->frames;
      epoch.seconds += it->seconds;
      epoch.objective += it->objective;
    }
    if (task_->ValidationData()) scores_ = task_->Validate();
    if (scores_ && scores_->accuracy) {
      done.valid_objective = scores_->accuracy->objective;
      done.valid_frame_accuracy = scores_->accuracy->frame_accuracy;
    }
    if (scores_ && scores_->errors) {
      done.valid_wer = scores_->errors->words.Rate();
      done.valid_cer = scores_->errors->characters.Rate();
    }
    // A recogniser's epoch may be far shorter than its checkpoint, which is then left out.
    constexpr double kLeastSpacing = 50;
    const bool saves =
        !IsCtc() || x + 1 == schedule_.Iterations() ||
        IsDue(std::min(options_.checkpoint_seconds, kLeastSpacing * checkpoint_cost_));
    if (saves) SaveCheckpoint();
    if (!IsLeader() || !observer.on_epoch) return;
    try {
      observer.on_epoch({done.epoch, done.learning_rate, epoch.objective.Mean(),
                         epoch.FramesPerSecond(), scores_});
    } catch (...) {
      if (!saves && cluster_.Size() == 1) SaveCheckpoint();
      throw;
    }
  }

  void SaveCheckpoint() {
    const Timer timer;
    rank_trainer_->Save(&checkpoint_);
    if (IsLeader()) {
      // A damaged checkpoint must not take the place of the sound one before it.
      dir_.WriteCheckpoint(checkpoint_.Encode(), !std::exchange(is_from_previous_, false));
      WriteReports();
    }
    checkpoint_cost_ = timer.Elapsed();
    since_checkpoint_.Reset();
  }

  void WriteReports() const {
    detail::RunReport report{
        checkpoint_.history,
        schedule_.Iterations(),
        {},
        task_->Model().labels,
        scores_,
        task_->ValidationData() ? "the validation data" : "a sample of the training data"};
    for (const detail::Settings* part : {&checkpoint_.data, &settled_}) {
      for (const auto& [key, value] : part->items()) {
        if (!value.is_null()) report.settings.push_back(detail::DescribeSetting(key, value));
      }
    }
    dir_.Write(ExperimentDir::kMetrics, MetricsLines(checkpoint_.history));
    dir_.Write(ExperimentDir::kReport, report.Html());
  }

  Classifier Finish() {
    rank_trainer_->Finish();
    rank_trainer_.reset();
    const bool writes = IsLeader() && !IsFinished();
    scores_ = task_->Finish(writes);
    if (writes) {
      WriteReports();
      if (const auto backup = SaveClassifier(task_->Model(), dir_.Path())) {
        detail::Warn(
            fmt::format("moved files that the model would replace to {}", backup->string()));
      }
    }
    return std::move(task_->Model());
  }

  static constexpr const char* kWayOut =
      "choose another directory, or give --restart to move what is there to a backup";

  TrainingOptions options_;
  const Cluster& cluster_;
  ExperimentDir dir_;
  Checkpoint checkpoint_;
  bool is_from_previous_ = false;
  std::unique_ptr<detail::Task> task_;
  const detail::Schedule& schedule_;
  std::unique_ptr<detail::RankTrainer> rank_trainer_;
  // For the report: the options with what the data have settled, and the latest scores.
  detail::Settings settled_;
  std::optional<Evaluation> scores_;
  double checkpoint_cost_ = 0;  ///< in seconds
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
