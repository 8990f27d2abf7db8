#include "nnet/train/option-table.h"

#include <algorithm>
#include <cfloat>

#include "base/check.h"
#include "base/text.h"
#include "nnet/components/checks.h"

namespace doppio::detail {
namespace {

using Limits = TrainingOption::Limits;
constexpr Limits kFromZero{0, kMaxDim};
constexpr Limits kFromOne{1, kMaxDim};
constexpr Limits kFrameCount{1, 1 << 30};
constexpr Limits kAmount{0, FLT_MAX, "finite and not negative"};
constexpr Limits kRate{FLT_TRUE_MIN, FLT_MAX, "finite and positive"};

#define DOPPIO_OPTION(group, role, name, help, ...)                                   \
  TrainingOption {                                                                    \
#name, &TrainingOptions::name, group, TrainingOption::role, help, { __VA_ARGS__ } \
  }

// A checkpoint that lacks an option has it as "not given". So a new one that is not kFree must be a
// std::optional or a path, unless Checkpoint::Decode gives older checkpoints its value.
// clang-format off
constexpr std::array kOptions = {
    DOPPIO_OPTION("Data", kFixed, cmvn,
                  "Normalise audio's features by all the training data, or by speaker [global]"),
    DOPPIO_OPTION("Data", kFixed, num_classes, "Of --targets; 0 finds it out", kFromZero),
    DOPPIO_OPTION("Data", kFree, skip_bad_utterances,
                  "Only warn of wrong lengths, classes and numbers"),
    DOPPIO_OPTION("Data", kFree, scratch_dir, "For a copy of the frames [EXP_DIR]"),

    DOPPIO_OPTION("Net", kFixed, nnet_config, "The net, as for Kaldi's nnet-init or nnet3-init"),
    DOPPIO_OPTION("Net", kFixed, init_model, "A raw net or an acoustic model to start from"),
    DOPPIO_OPTION("Net", kShape, splice_width, "Frames on each side", 0, kMaxContext),
    DOPPIO_OPTION("Net", kShape, hidden_layers, "Layers of p-norms", 1, kMaxComponents / 4.0),
    DOPPIO_OPTION("Net", kShape, pnorm_input_dim, "The width of each layer's input", kFromOne),
    DOPPIO_OPTION("Net", kShape, pnorm_output_dim, "The width of each layer's output", kFromOne),
    DOPPIO_OPTION("Net", kShape, lda, "Decorrelate the input"),
    DOPPIO_OPTION("Net", kShape, prior_scale_power,
                  "Scale the softmax's inputs by the priors to this power", -10, 10),
    DOPPIO_OPTION("Net", kShape, add_layers_period,
                  "Iterations between new layers; 0 starts with all", kFromZero),

    DOPPIO_OPTION("Schedule", kFixed, epochs, "Passes over the data while the rate falls", kFromOne),
    DOPPIO_OPTION("Schedule", kFixed, extra_epochs, "Passes at the final rate", kFromZero),
    DOPPIO_OPTION("Schedule", kFixed, minibatch_size, "Chunks in each step", kFrameCount),
    DOPPIO_OPTION("Schedule", kFixed, frames_per_chunk,
                  "[1 for nnet2; for nnet3 up to 150, by the data]", 1, 512),
    DOPPIO_OPTION("Schedule", kFixed, frame_subsampling_factor,
                  "Train the outputs of only every so many frames [1]", 1, 100),
    DOPPIO_OPTION("Schedule", kFixed, optimizer, "[natural-gradient]"),
    DOPPIO_OPTION("Schedule", kFixed, max_param_change,
                  "The largest step of nnet3's natural gradient; 0 is no limit [2]", kAmount),
    DOPPIO_OPTION("Schedule", kFixed, weight_decay, "Of AdamW [0.01]", kAmount),
    DOPPIO_OPTION("Schedule", kFixed, initial_learning_rate,
                  "For each frame, with any number of ranks", kRate),
    DOPPIO_OPTION("Schedule", kFixed, final_learning_rate, "[a tenth of the initial rate]", kRate),
    DOPPIO_OPTION("Schedule", kFixed, frames_per_iteration,
                  "Of each rank, between averages and changes of rate", kFrameCount),
    DOPPIO_OPTION("Schedule", kFixed, shuffle_buffer, "Frames held in memory", kFrameCount),
    DOPPIO_OPTION("Schedule", kFixed, tf32, "Faster products on the GPU, with fewer digits"),
    DOPPIO_OPTION("Schedule", kFixed, srand, "The seed of the weights and the shuffling"),

    DOPPIO_OPTION("Results", kFixed, average_last,
                  "Iterations whose mean is the final model", kFromOne),
    DOPPIO_OPTION("Results", kFixed, rescale_layers,
                  "Give the final hidden layers weights of size 1"),
    DOPPIO_OPTION("Results", kFixed, transition_model, "A Kaldi model whose HMMs go into final.mdl"),
    DOPPIO_OPTION("Results", kFree, checkpoint_seconds,
                  "Between checkpoints; each epoch has one too", 0, HUGE_VAL, "0 or more"),
    DOPPIO_OPTION("Results", kFree, restart,
                  "Move an earlier run in EXP_DIR to a backup, and start afresh"),
};
// clang-format on

template <class T>
void CheckLimits(const TrainingOption& option, const T& value) {
  if constexpr (std::is_same_v<T, std::optional<float>> ||
                std::is_same_v<T, std::optional<int32>>) {
    if (value) CheckLimits(option, *value);
  } else if constexpr (std::is_arithmetic_v<T>) {
    const auto [least, most, words] = option.limits;
    if (const auto number = static_cast<double>(value); number >= least && number <= most) return;
    Fail("{} is {} but must be {}", option.Flag(), value,
         words != nullptr ? words : fmt::format("from {} to {}", least, most));
  }
}

}  // namespace

std::string TrainingOption::Flag() const { return "--" + OptionName(name); }

std::span<const TrainingOption> TrainingOptionTable() { return kOptions; }

void CheckOptions(const TrainingOptions& options) {
  for (const TrainingOption& option : kOptions) {
    std::visit([&](auto member) { CheckLimits(option, options.*member); }, option.member);
  }
  if (options.pnorm_input_dim % options.pnorm_output_dim != 0) {
    Fail("the p-norm's input dimension, {}, is not a multiple of its output dimension, {}",
         options.pnorm_input_dim, options.pnorm_output_dim);
  }
  if (!options.GivesNet()) {  // What is known of its size before the data are read.
    CheckNetSize(options.hidden_layers, (options.hidden_layers - int64{1}) *
                                            options.pnorm_input_dim *
                                            (options.pnorm_output_dim + 1));
  }
  if (options.cmvn && !options.train.feats.empty()) {
    Fail("--cmvn is for audio; a table of features is used as it is, so normalise it first");
  }
  const bool is_adam = options.optimizer == OptimizerKind::kAdamW;
  if (options.weight_decay && !is_adam) Fail("--weight-decay is for --optimizer=adamw");
  if (options.max_param_change && is_adam) Fail("--max-param-change is for natural gradient");
  if (!options.nnet_config.empty() && !options.init_model.empty()) {
    Fail("the net can come from a config or from a model, but not from both");
  }
}

}  // namespace doppio::detail
