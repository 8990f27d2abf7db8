#include <fmt/core.h>

#include <limits>
#include <memory>

#include "commands.h"
#include "doppio/base/log.h"
#include "doppio/base/timer.h"
#include "doppio/nnet/trainer.h"
#include "progress-bar.h"

namespace doppio::tools {
namespace {

/// Flags for the members of TrainingOptions. Those that are not given keep the recipe's values.
class RecipeFlags {
 public:
  template <class T>
  CLI::Option* Add(CLI::App* command, const std::string& name, T TrainingOptions::*member,
                   const std::string& help) {
    CLI::Option* option = nullptr;
    if constexpr (std::is_same_v<T, bool>) {
      option = command->add_flag(name, given_.*member, help);
    } else {
      option = command->add_option(name, given_.*member, help);
    }
    if constexpr (std::is_arithmetic_v<T>) {
      const T usual = TrainingOptions().*member;
      const T kaldi = TrainingOptions::KaldiRecipe().*member;
      option->description(usual == kaldi ? fmt::format("{} [{}]", help, usual)
                                         : fmt::format("{} [{}; kaldi: {}]", help, usual, kaldi));
    }
    copiers_.emplace_back([=, this](TrainingOptions* options) {
      if (option->count() > 0) options->*member = given_.*member;
    });
    return option;
  }

  TrainingOptions Over(TrainingOptions recipe) const {
    for (const auto& copy : copiers_) copy(&recipe);
    return recipe;
  }

 private:
  TrainingOptions given_;
  std::vector<std::function<void(TrainingOptions*)>> copiers_;
};

struct TrainFlags {
  std::string exp_dir;
  DataSource train;
  DataSource valid;
  std::string recipe = "small";
  std::string cmvn;
  RecipeFlags options;
  std::vector<CLI::Option*> shape;  ///< of a net that is to be made
  PipeFlag pipes;
  DeviceFlags device;
};

TrainingOptions OptionsOf(const TrainFlags& flags) {
  TrainingOptions options = flags.options.Over(
      flags.recipe == "kaldi" ? TrainingOptions::KaldiRecipe() : TrainingOptions());
  options.train = flags.train;
  if (flags.exp_dir.empty()) options.train.dir.clear();  // A lone directory is EXP_DIR.
  const bool has_dirs = !flags.exp_dir.empty() || !flags.train.dir.empty();
  if (!has_dirs || (options.train.dir.empty() && options.train.feats.empty())) {
    throw Error("expected DATA_DIR and EXP_DIR, or --feats and EXP_DIR");
  }
  for (const CLI::Option* flag : flags.shape) {
    if (flag->count() == 0 || !options.GivesNet()) continue;
    throw Error(flag->get_name() + " cannot change a net from --nnet-config or --init-model");
  }
  if (!flags.cmvn.empty()) options.cmvn = flags.cmvn == "global" ? Cmvn::kGlobal : Cmvn::kSpeaker;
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

using Options = TrainingOptions;

void AddDataFlags(CLI::App* command, TrainFlags* flags) {
  command->option_defaults()->group("Data");
  AddTableFlags(command, &flags->train);
  command->add_option("--valid", flags->valid.dir, "A data directory to score after each epoch")
      ->type_name("DIR");
  AddTableFlags(command, &flags->valid, "valid-");
  command
      ->add_option("--cmvn", flags->cmvn,
                   "Normalise audio's features by all the training data, or by speaker [global]")
      ->transform(CLI::IsMember({"global", "speaker"}, CLI::ignore_case));
  RecipeFlags& options = flags->options;
  options.Add(command, "--num-classes", &Options::num_classes, "Of --targets; 0 finds it out");
  options.Add(command, "--skip-bad-utterances", &Options::skip_bad_utterances,
              "Only warn of wrong lengths, classes and numbers");
  options
      .Add(command, "--scratch-dir", &Options::scratch_dir, "For a copy of the frames [EXP_DIR]")
      ->type_name("DIR");
  flags->pipes.AddTo(command);
}

void AddNetFlags(CLI::App* command, TrainFlags* flags) {
  command->option_defaults()->group("Net");
  RecipeFlags& options = flags->options;
  options
      .Add(command, "--nnet-config", &Options::nnet_config,
           "The net, in the format of Kaldi's nnet-init")
      ->type_name("FILE");
  options
      .Add(command, "--init-model", &Options::init_model,
           "A raw net or an acoustic model to start from")
      ->type_name("FILE");
  flags->shape = {
      options.Add(command, "--splice-width", &Options::splice_width, "Frames on each side"),
      options.Add(command, "--hidden-layers", &Options::hidden_layers, "Layers of p-norms"),
      options.Add(command, "--pnorm-input-dim", &Options::pnorm_input_dim, "Of each"),
      options.Add(command, "--pnorm-output-dim", &Options::pnorm_output_dim, "Of each"),
      options.Add(command, "--lda", &Options::lda, "Decorrelate the input"),
      options.Add(command, "--prior-scale-power", &Options::prior_scale_power,
                  "Scale the softmax's inputs by the priors to this power"),
      options.Add(command, "--add-layers-period", &Options::add_layers_period,
                  "Iterations between new layers; 0 starts with all")};
}

void AddScheduleFlags(CLI::App* command, RecipeFlags& options) {
  command->option_defaults()->group("Schedule");
  options.Add(command, "--epochs", &Options::epochs, "Passes over the data while the rate falls");
  options.Add(command, "--extra-epochs", &Options::extra_epochs, "Passes at the final rate");
  options.Add(command, "--minibatch-size", &Options::minibatch_size, "Frames in each step");
  options.Add(command, "--initial-learning-rate", &Options::initial_learning_rate,
              "For each frame, with any number of ranks");
  options.Add(command, "--final-learning-rate", &Options::final_learning_rate,
              "[a tenth of the initial rate]");
  options.Add(command, "--frames-per-iteration", &Options::frames_per_iteration,
              "Of each rank, between averages and changes of rate");
  options.Add(command, "--shuffle-buffer", &Options::shuffle_buffer, "Frames held in memory");
  options.Add(command, "--tf32", &Options::tf32, "Faster products on the GPU, with fewer digits");
  options.Add(command, "--srand", &Options::srand, "The seed of the weights and the shuffling")
      ->check(CLI::Range(int64{0}, std::numeric_limits<int64>::max()).description(""));
}

void AddResultFlags(CLI::App* command, RecipeFlags& options) {
  command->option_defaults()->group("Results");
  options.Add(command, "--average-last", &Options::average_last,
              "Iterations whose mean is the final model");
  options.Add(command, "--rescale-layers", &Options::rescale_layers,
              "Give the final hidden layers weights of size 1");
  options
      .Add(command, "--transition-model", &Options::transition_model,
           "A Kaldi model whose HMMs go into final.mdl")
      ->type_name("FILE");
  options.Add(command, "--checkpoint-seconds", &Options::checkpoint_seconds,
              "Between checkpoints; each epoch has one too");
  options.Add(command, "--restart", &Options::restart,
              "Move an earlier run in EXP_DIR to a backup, and start afresh");
}

}  // namespace

void AddTrain(CLI::App* app) {
  const auto flags = std::make_shared<TrainFlags>();
  CLI::App* command = app->add_subcommand(
      "train", "Train a p-norm network, or resume that; under mpirun, on many GPUs");
  command
      ->add_option("DATA_DIR", flags->train.dir,
                   "Has wav.scp and utt2label; leave it out if --feats and --targets replace them")
      ->type_name("");
  command->add_option("EXP_DIR", flags->exp_dir, "Gets the model, a checkpoint and a report")
      ->type_name("");
  command->add_option("--recipe", flags->recipe, "The defaults: kaldi is for acoustic models")
      ->transform(CLI::IsMember({"small", "kaldi"}, CLI::ignore_case))
      ->capture_default_str();
  flags->device.AddTo(command);
  AddDataFlags(command, flags.get());
  AddNetFlags(command, flags.get());
  AddScheduleFlags(command, flags->options);
  AddResultFlags(command, flags->options);
  command->footer(
      "Example:\n  doppio train --valid=data/test --epochs=5 data/train exp/digits\n"
      "  mpirun -n 4 doppio train --recipe=kaldi --feats=scp:feats.scp --targets=ark:pdfs.ark "
      "exp/am");
  command->callback([flags] { Train(*flags); });
}

}  // namespace doppio::tools
