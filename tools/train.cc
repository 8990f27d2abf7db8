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
  CLI::Option* Add(CLI::App* group, const std::string& name, T TrainingOptions::*member,
                   const std::string& help) {
    CLI::Option* option = nullptr;
    if constexpr (std::is_same_v<T, bool>) {
      option = group->add_flag(name, given_.*member, help);
    } else {
      option = group->add_option(name, given_.*member, help);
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
  std::vector<std::string> dirs;
  DataSource train;
  DataSource valid;
  std::string recipe = "small";
  RecipeFlags options;
  PipeFlag pipes;
  DeviceFlags device;
};

TrainingOptions OptionsOf(const TrainFlags& flags) {
  TrainingOptions options = flags.options.Over(
      flags.recipe == "kaldi" ? TrainingOptions::KaldiRecipe() : TrainingOptions());
  options.train = flags.train;
  if (flags.dirs.size() == 2) options.train.dir = flags.dirs.front();
  if (options.train.dir.empty() && options.train.feats.empty()) {
    throw Error("expected DATA_DIR and EXP_DIR, or --feats and EXP_DIR");
  }
  options.valid = flags.valid;
  options.pipes = flags.pipes.Allowed();
  return options;
}

void LogPlan(const TrainingPlan& plan, const std::string& device, const Cluster& cluster) {
  detail::Log(fmt::format("{} utterances{}, {} frames, {} classes", plan.utterances,
                          plan.sample_rate > 0 ? fmt::format(" at {} Hz", plan.sample_rate) : "",
                          plan.frames, plan.classes));
  if (plan.finished) return;
  detail::Log(
      fmt::format("training {} parameters on {}{}", plan.parameters, device,
                  cluster.Size() > 1 ? fmt::format(", as one of {} ranks", cluster.Size()) : ""));
  if (plan.iterations_done == 0) return;
  detail::Log(
      fmt::format("resuming after iteration {} of {}", plan.iterations_done, plan.iterations));
}

void Train(const TrainFlags& flags) {
  const Timer timer;
  const TrainingOptions options = OptionsOf(flags);
  const std::string& exp_dir = flags.dirs.back();
  const Cluster cluster = Cluster::FromLauncher();
  const std::string device = flags.device.Apply(cluster.LocalSize());
  Trainer trainer(options, exp_dir, &cluster);
  const TrainingPlan plan = trainer.Plan();
  if (cluster.Rank() == 0) LogPlan(plan, device, cluster);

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

void AddDataFlags(CLI::App* group, TrainFlags* flags) {
  AddTableFlags(group, &flags->train);
  group->add_option("--valid", flags->valid.dir, "A data directory to score after each epoch")
      ->type_name("DIR");
  AddTableFlags(group, &flags->valid, "valid-");
  RecipeFlags& options = flags->options;
  options.Add(group, "--num-classes", &Options::num_classes, "Of --targets; 0 finds it out");
  options.Add(group, "--skip-bad-utterances", &Options::skip_bad_utterances,
              "Only warn of wrong lengths, classes and numbers");
  options.Add(group, "--scratch-dir", &Options::scratch_dir, "For a copy of the frames [EXP_DIR]")
      ->type_name("DIR");
  flags->pipes.AddTo(group);
}

void AddNetFlags(CLI::App* group, RecipeFlags& options) {
  CLI::Option* config = options.Add(group, "--nnet-config", &Options::nnet_config,
                                    "The net, in the format of Kaldi's nnet-init");
  CLI::Option* model = options.Add(group, "--init-model", &Options::init_model,
                                   "A raw net or an acoustic model to start from");
  for (CLI::Option* shape :
       {options.Add(group, "--splice-width", &Options::splice_width, "Frames on each side"),
        options.Add(group, "--hidden-layers", &Options::hidden_layers, "Layers of p-norms"),
        options.Add(group, "--pnorm-input-dim", &Options::pnorm_input_dim, "Of each"),
        options.Add(group, "--pnorm-output-dim", &Options::pnorm_output_dim, "Of each"),
        options.Add(group, "--lda", &Options::lda, "Decorrelate the input"),
        options.Add(group, "--prior-scale-power", &Options::prior_scale_power,
                    "Scale the softmax's inputs by the priors to this power"),
        options.Add(group, "--add-layers-period", &Options::add_layers_period,
                    "Iterations between new layers; 0 starts with all")}) {
    shape->excludes(config->type_name("FILE"), model->type_name("FILE"));
  }
}

void AddScheduleFlags(CLI::App* group, RecipeFlags& options) {
  options.Add(group, "--epochs", &Options::epochs, "Passes over the data while the rate falls");
  options.Add(group, "--extra-epochs", &Options::extra_epochs, "Passes at the final rate");
  options.Add(group, "--minibatch-size", &Options::minibatch_size, "Frames in each step");
  options.Add(group, "--initial-learning-rate", &Options::initial_learning_rate,
              "For each frame, with any number of ranks");
  options.Add(group, "--final-learning-rate", &Options::final_learning_rate,
              "[a tenth of the initial rate]");
  options.Add(group, "--frames-per-iteration", &Options::frames_per_iteration,
              "Of each rank, between averages and changes of rate");
  options.Add(group, "--shuffle-buffer", &Options::shuffle_buffer, "Frames held in memory");
  options.Add(group, "--tf32", &Options::tf32, "Faster products on the GPU, with fewer digits");
  options.Add(group, "--srand", &Options::srand, "The seed of the weights and the shuffling")
      ->check(CLI::Range(int64{0}, std::numeric_limits<int64>::max()).description(""));
}

void AddResultFlags(CLI::App* group, RecipeFlags& options) {
  options.Add(group, "--average-last", &Options::average_last,
              "Iterations whose mean is the final model");
  options.Add(group, "--rescale-layers", &Options::rescale_layers,
              "Give the final hidden layers weights of size 1");
  options
      .Add(group, "--transition-model", &Options::transition_model,
           "A Kaldi model whose HMMs go into final.mdl")
      ->type_name("FILE");
  options.Add(group, "--checkpoint-seconds", &Options::checkpoint_seconds,
              "Between checkpoints; each epoch has one too");
  options.Add(group, "--restart", &Options::restart,
              "Move an earlier run in EXP_DIR to a backup, and start afresh");
}

}  // namespace

void AddTrain(CLI::App* app) {
  const auto flags = std::make_shared<TrainFlags>();
  CLI::App* command = app->add_subcommand(
      "train", "Train a p-norm network, or resume that; under mpirun, on many GPUs");
  command
      ->add_option(
          "[DATA_DIR] EXP_DIR", flags->dirs,
          "The first has wav.scp and utt2label, unless --feats and --targets replace them. "
          "The second gets the model, a checkpoint and a report")
      ->expected(1, 2)
      ->type_name("")
      ->required();
  command->add_option("--recipe", flags->recipe, "The defaults: kaldi is for acoustic models")
      ->transform(CLI::IsMember({"small", "kaldi"}, CLI::ignore_case))
      ->capture_default_str();
  flags->device.AddTo(command);
  AddDataFlags(command->add_option_group("Data"), flags.get());
  AddNetFlags(command->add_option_group("Net"), flags->options);
  AddScheduleFlags(command->add_option_group("Schedule"), flags->options);
  AddResultFlags(command->add_option_group("Results"), flags->options);
  command->footer(
      "Example:\n  doppio train --valid=data/test --epochs=5 data/train exp/digits\n"
      "  mpirun -n 4 doppio train --recipe=kaldi --feats=scp:feats.scp --targets=ark:pdfs.ark "
      "exp/am");
  command->callback([flags] { Train(*flags); });
}

}  // namespace doppio::tools
