#include <fmt/core.h>

#include <limits>
#include <memory>

#include "commands.h"
#include "doppio/base/log.h"
#include "doppio/base/timer.h"
#include "doppio/nnet/trainer.h"
#include "nnet/train/option-table.h"
#include "progress-bar.h"

namespace doppio::tools {
namespace {

using detail::TrainingOption;

/// A flag for each training option. Those that are not given keep the recipe's values.
class RecipeFlags {
 public:
  void AddTo(CLI::App* command) {
    for (const TrainingOption& option : detail::TrainingOptionTable()) {
      CLI::Option* flag =
          std::visit([&](auto member) { return Add(command, option, member); }, option.member);
      flags_.emplace_back(&option, flag->group(option.group));
    }
  }

  std::optional<ObjectiveKind> Objective() const { return given_.objective; }

  TrainingOptions Over(TrainingOptions recipe) const {
    for (const auto& [option, flag] : flags_) {
      if (flag->count() == 0) continue;
      if (option->role == TrainingOption::kShape && given_.GivesNet()) {
        throw Error(option->Flag() + " cannot change a net from --nnet-config or --init-model");
      }
      std::visit([&](auto member) { recipe.*member = given_.*member; }, option->member);
    }
    return recipe;
  }

 private:
  template <class T>
  CLI::Option* Add(CLI::App* command, const TrainingOption& option, T TrainingOptions::*member) {
    std::string help = option.help;
    if constexpr (std::is_arithmetic_v<T>) {
      const T usual = TrainingOptions().*member;
      const T kaldi = TrainingOptions::KaldiRecipe().*member;
      const T ctc = TrainingOptions::CtcRecipe().*member;
      help +=
          fmt::format(" [{}{}{}]", usual, usual == kaldi ? "" : fmt::format("; kaldi: {}", kaldi),
                      usual == ctc                                ? ""
                      : option.use == TrainingOption::kCtcChooses ? "; ctc: by the data"
                                                                  : fmt::format("; ctc: {}", ctc));
    }
    T& value = given_.*member;
    if constexpr (std::is_same_v<T, bool>) {
      return command->add_flag(option.Flag(), value, help);
    } else if constexpr (detail::Choice<T>) {
      const auto parse = [&value](const std::string& word) { detail::Choose(word, &value); };
      const auto names = detail::WordsFor(value);
      const std::vector<std::string> words(names.begin(), names.end());
      return command->add_option_function<std::string>(option.Flag(), parse, help)
          ->transform(CLI::IsMember(words, CLI::ignore_case));
    } else {
      CLI::Option* flag = command->add_option(option.Flag(), value, help);
      if (std::is_same_v<T, std::filesystem::path>) {
        flag->type_name(option.Flag().ends_with("-dir") ? "DIR" : "FILE");
      } else if (std::is_unsigned_v<T>) {  // A negative number would wrap round.
        flag->check(CLI::Range(int64{0}, std::numeric_limits<int64>::max()).description(""));
      }
      return flag;
    }
  }

  TrainingOptions given_;
  std::vector<std::pair<const TrainingOption*, const CLI::Option*>> flags_;
};

struct TrainFlags {
  std::string exp_dir;
  DataSource train;
  DataSource valid;
  std::string recipe = "small";
  RecipeFlags options;
  PipeFlag pipes;
  DeviceFlags device;
};

TrainingOptions OptionsOf(const TrainFlags& flags) {
  DataSource train = flags.train;
  if (flags.exp_dir.empty()) train.dir.clear();  // A lone directory is EXP_DIR.
  TrainingOptions options = flags.options.Over(
      detail::RecipeFor(train, flags.options.Objective(), flags.recipe == "kaldi"));
  options.train = train;
  const bool has_dirs = !flags.exp_dir.empty() || !flags.train.dir.empty();
  if (!has_dirs || (options.train.dir.empty() && options.train.feats.empty())) {
    throw Error("expected DATA_DIR and EXP_DIR, or --feats and EXP_DIR");
  }
  options.valid = flags.valid;
  options.pipes = flags.pipes.Allowed();
  return options;
}

void LogPlan(const TrainingPlan& plan, const Cluster& cluster) {
  detail::Log(fmt::format("{} utterances{}, {} frames, {} classes", plan.utterances,
                          plan.sample_rate > 0 ? fmt::format(" at {} Hz", plan.sample_rate) : "",
                          plan.frames, plan.classes));
  if (plan.finished) return;
  detail::Log(
      fmt::format("training {} parameters on {}{}", plan.parameters, DescribeDevice(),
                  cluster.Size() > 1 ? fmt::format(", as one of {} ranks", cluster.Size()) : ""));
  if (plan.iterations_done == 0) return;
  detail::Log(
      fmt::format("resuming after iteration {} of {}", plan.iterations_done, plan.iterations));
}

void Train(const TrainFlags& flags) {
  const Timer timer;
  const TrainingOptions options = OptionsOf(flags);
  const std::string exp_dir = flags.exp_dir.empty() ? flags.train.dir.string() : flags.exp_dir;
  const Cluster cluster = Cluster::FromLauncher();
  flags.device.Apply(cluster.Cores());
  Trainer trainer(options, exp_dir, &cluster);
  const TrainingPlan plan = trainer.Plan();
  if (cluster.Rank() == 0) LogPlan(plan, cluster);

  ProgressBar bar;
  bar.Start(1.0 * plan.iterations_done / plan.iterations);
  trainer.Run({[&](double share_done) { bar.Show(share_done); },
               [&](const EpochReport& report) {
                 bar.PrintLine(fmt::format(
                     "epoch {}/{}: rate {:.3g}, objective {:.4f}, {:.0f} frames/s{}", report.epoch,
                     plan.epochs, report.learning_rate, report.objective, report.frames_per_second,
                     report.valid ? "; valid " + DescribeAccuracy(*report.valid) : ""));
               }});
  bar.Erase();
  if (cluster.Rank() > 0) return;
  detail::Log(
      plan.finished
          ? fmt::format("{} already has this run's finished model, which is kept; --restart "
                        "trains it again",
                        exp_dir)
          : fmt::format("wrote the model to {} after {:.1f} s", exp_dir, timer.Elapsed()));
}

void AddDataFlags(CLI::App* command, TrainFlags* flags) {
  command->option_defaults()->group("Data");
  AddTableFlags(command, &flags->train);
  command->add_option("--valid", flags->valid.dir, "A data directory to score after each epoch")
      ->type_name("DIR");
  AddTableFlags(command, &flags->valid, "valid-");
  flags->pipes.AddTo(command);
}

}  // namespace

void AddTrain(CLI::App* app) {
  const auto flags = std::make_shared<TrainFlags>();
  CLI::App* command = app->add_subcommand(
      "train", "Train a recogniser or a classifier, or resume that; under mpirun, on many GPUs");
  command
      ->add_option("DATA_DIR", flags->train.dir,
                   "Has wav.scp, and text or utt2label; --feats and --targets may replace it")
      ->type_name("");
  command->add_option("EXP_DIR", flags->exp_dir, "Gets the model, a checkpoint and a report")
      ->type_name("");
  command->add_option("--recipe", flags->recipe, "The defaults: kaldi is for acoustic models")
      ->transform(CLI::IsMember({"small", "kaldi"}, CLI::ignore_case))
      ->capture_default_str();
  flags->device.AddTo(command);
  AddDataFlags(command, flags.get());
  flags->options.AddTo(command);
  command->footer(
      "Example:\n  doppio train data/train exp/asr\n"
      "  doppio train --valid=data/test --epochs=5 data/train exp/digits\n"
      "  mpirun -n 4 doppio train --recipe=kaldi --feats=scp:feats.scp --targets=ark:pdfs.ark "
      "exp/am");
  command->callback([flags] { Train(*flags); });
}

}  // namespace doppio::tools
