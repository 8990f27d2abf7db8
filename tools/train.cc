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

struct TrainFlags {
  std::string data_dir;
  std::string exp_dir;
  std::string valid;
  std::string nnet_config;
  TrainingOptions options;
  PipeFlag pipes;
  DeviceFlags device;
};

Classifier TrainAndReport(const TrainFlags& flags, const std::string& device) {
  TrainingOptions options = flags.options;
  options.valid = flags.valid;
  options.nnet_config = flags.nnet_config;
  options.pipes = flags.pipes.Allowed();
  ProgressBar bar;
  TrainingObserver observer;
  observer.on_start = [&](const TrainingSize& size) {
    detail::Log(fmt::format("{} utterances at {} Hz, {} frames, {} labels", size.utterances,
                            size.sample_rate, size.frames, size.labels));
    detail::Log(fmt::format("training {} parameters on {}", size.parameters, device));
    bar.Start();
  };
  observer.on_progress = [&](double share_done) { bar.Show(share_done); };
  observer.on_epoch = [&](const EpochReport& report) {
    bar.PrintLine(fmt::format("epoch {}/{}: rate {:.3g}, objective {:.4f}, {:.0f} frames/s{}",
                              report.epoch, options.epochs, report.learning_rate, report.objective,
                              report.frames_per_second,
                              report.valid ? "; valid " + DescribeAccuracy(*report.valid) : ""));
  };
  return TrainClassifier(flags.data_dir, options, observer);
}

void Train(const TrainFlags& flags) {
  const Timer timer;
  const std::string device = flags.device.Apply();
  PrepareModelDir(flags.exp_dir);
  if (const auto backup = SaveClassifier(TrainAndReport(flags, device), flags.exp_dir)) {
    detail::Warn(fmt::format("moved the earlier model to {}", backup->string()));
  }
  detail::Log(fmt::format("wrote the model to {} after {:.1f} s", flags.exp_dir, timer.Elapsed()));
}

}  // namespace

void AddTrain(CLI::App* app) {
  const auto flags = std::make_shared<TrainFlags>();
  TrainingOptions& options = flags->options;
  CLI::App* command = app->add_subcommand("train", "Train a p-norm network to label utterances");
  command
      ->add_option("DATA_DIR", flags->data_dir,
                   "Has wav.scp and utt2label, and optionally segments and utt2spk")
      ->required();
  command->add_option("EXP_DIR", flags->exp_dir, "Gets final.raw, labels.txt and model.json")
      ->required();
  command->add_option("--valid", flags->valid, "A data directory to score after each epoch")
      ->type_name("DIR");
  command
      ->add_option("--nnet-config", flags->nnet_config,
                   "The net, in the format of Kaldi's nnet-init")
      ->type_name("FILE");
  command->add_option("--epochs", options.epochs, "Passes over the data")->capture_default_str();
  command->add_option("--minibatch-size", options.minibatch_size, "Frames in each step")
      ->capture_default_str();
  command
      ->add_option("--initial-learning-rate", options.initial_learning_rate,
                   "Of the first epoch, for each frame")
      ->capture_default_str();
  command->add_option("--final-learning-rate", options.final_learning_rate,
                      "Of the last epoch; by default a tenth of the initial rate");
  command->add_option("--srand", options.srand, "The seed of the weights and the shuffling")
      ->check(CLI::Range(int64{0}, std::numeric_limits<int64>::max()).description(""))
      ->capture_default_str();
  flags->pipes.AddTo(command);
  flags->device.AddTo(command);
  command->footer("Example:\n  doppio train --valid=data/test --epochs=5 data/train exp/digits");
  command->callback([flags] { Train(*flags); });
}

}  // namespace doppio::tools
