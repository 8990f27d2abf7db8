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

#define DOPPIO_OPTION(group, role, use, name, help, ...)                                     \
  TrainingOption {                                                                           \
#name, &TrainingOptions::name, group, TrainingOption::role, TrainingOption::use, help, { \
      __VA_ARGS__                                                                            \
    }                                                                                        \
  }

// A checkpoint that lacks an option has it as "not given". So a new one that is not kFree must be a
// std::optional or a path, unless Checkpoint::Decode gives older checkpoints its value.
// clang-format off
constexpr std::array kOptions = {
    DOPPIO_OPTION("Data", kFixed, kBoth, objective, "[ctc for a text with no utt2label or targets]"),
    DOPPIO_OPTION("Data", kFixed, kCtc, augmentation,
                  "CTC: scales the changes to the speech; 0 makes none [1]", 0, 2),
    DOPPIO_OPTION("Data", kFixed, kCrossEntropy, cmvn,
                  "Normalise audio's features by all the training data, or by speaker [global]"),
    DOPPIO_OPTION("Data", kFixed, kCrossEntropy, num_classes, "Of --targets; 0 finds it out", kFromZero),
    DOPPIO_OPTION("Data", kFree, kBoth, skip_bad_utterances,
                  "Only warn of wrong lengths, classes and numbers"),
    DOPPIO_OPTION("Data", kFree, kBoth, scratch_dir, "For a copy of the frames [EXP_DIR]"),

    DOPPIO_OPTION("Net", kFixed, kBoth, nnet_config, "The net, as for Kaldi's nnet-init or nnet3-init"),
    DOPPIO_OPTION("Net", kFixed, kBoth, init_model, "A net, a model or an EXP_DIR to start from"),
    DOPPIO_OPTION("Net", kShape, kCrossEntropy, splice_width, "Frames on each side", 0, kMaxContext),
    DOPPIO_OPTION("Net", kShape, kCtcChooses, hidden_layers, "Layers of p-norms, or of the TDNN-F", 1, kMaxComponents / 4.0),
    DOPPIO_OPTION("Net", kShape, kCtc, hidden_dim, "CTC: each layer's width [by the data]", kFromOne),
    DOPPIO_OPTION("Net", kShape, kCtc, bottleneck_dim, "CTC: its bottleneck's [by the data]", kFromOne),
    DOPPIO_OPTION("Net", kShape, kCtc, dropout, "CTC: the proportion [0.1]", 0, 0.5),
    DOPPIO_OPTION("Net", kShape, kCrossEntropy, pnorm_input_dim, "The width of each layer's input", kFromOne),
    DOPPIO_OPTION("Net", kShape, kCrossEntropy, pnorm_output_dim, "The width of each layer's output", kFromOne),
    DOPPIO_OPTION("Net", kShape, kCrossEntropy, lda, "Decorrelate the input"),
    DOPPIO_OPTION("Net", kShape, kCrossEntropy, prior_scale_power,
                  "Scale the softmax's inputs by the priors to this power", -10, 10),
    DOPPIO_OPTION("Net", kShape, kCrossEntropy, add_layers_period,
                  "Iterations between new layers; 0 starts with all", kFromZero),

    DOPPIO_OPTION("Schedule", kFixed, kCtcChooses, epochs, "Passes over the data while the rate falls", kFromOne),
    DOPPIO_OPTION("Schedule", kFixed, kBoth, extra_epochs, "Passes at the final rate", kFromZero),
    DOPPIO_OPTION("Schedule", kFixed, kCtcChooses, minibatch_size, "Chunks in each step, or utterances of the mean length", kFrameCount),
    DOPPIO_OPTION("Schedule", kFixed, kCrossEntropy, frames_per_chunk,
                  "[1 for nnet2; for nnet3 up to 150, by the data]", 1, 512),
    DOPPIO_OPTION("Schedule", kFixed, kBoth, frame_subsampling_factor,
                  "Train the outputs of only every so many frames [1; ctc: 3]", 1, 100),
    DOPPIO_OPTION("Schedule", kFixed, kBoth, optimizer, "[natural-gradient]"),
    DOPPIO_OPTION("Schedule", kFixed, kBoth, max_param_change,
                  "The largest step of nnet3's natural gradient; 0 is no limit [2]", kAmount),
    DOPPIO_OPTION("Schedule", kFixed, kBoth, weight_decay, "Of AdamW [0.01; ctc: 1]", kAmount),
    DOPPIO_OPTION("Schedule", kFixed, kCtcChooses, initial_learning_rate,
                  "For each frame, with any number of ranks", kRate),
    DOPPIO_OPTION("Schedule", kFixed, kBoth, final_learning_rate, "[a tenth of the initial rate; ctc: a hundredth]", kRate),
    DOPPIO_OPTION("Schedule", kFixed, kBoth, frames_per_iteration,
                  "Of each rank, between averages and changes of rate", kFrameCount),
    DOPPIO_OPTION("Schedule", kFixed, kBoth, shuffle_buffer, "Frames held in memory", kFrameCount),
    DOPPIO_OPTION("Schedule", kFixed, kBoth, tf32, "Faster products on the GPU, with fewer digits"),
    DOPPIO_OPTION("Schedule", kFixed, kBoth, srand, "The seed of the weights and the shuffling"),

    DOPPIO_OPTION("Results", kFixed, kBoth, average_last,
                  "Iterations whose mean is the final model", kFromOne),
    DOPPIO_OPTION("Results", kFixed, kCrossEntropy, rescale_layers,
                  "Give the final hidden layers weights of size 1"),
    DOPPIO_OPTION("Results", kFixed, kCrossEntropy, transition_model, "A Kaldi model whose HMMs go into final.mdl"),
    DOPPIO_OPTION("Results", kFree, kBoth, checkpoint_seconds,
                  "Between checkpoints; each epoch has one too", 0, HUGE_VAL, "0 or more"),
    DOPPIO_OPTION("Results", kFree, kBoth, restart,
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

TrainingOptions RecipeFor(const DataSource& train, std::optional<ObjectiveKind> objective,
                          bool is_kaldi) {
  if (!is_kaldi) {
    const bool is_ctc = objective.value_or(ObjectiveFor(train)) == ObjectiveKind::kCtc;
    return is_ctc ? TrainingOptions::CtcRecipe() : TrainingOptions();
  }
  if (objective == ObjectiveKind::kCtc)
    Fail("--recipe=kaldi is for cross-entropy, and not for CTC");
  TrainingOptions options = TrainingOptions::KaldiRecipe();
  if (ObjectiveFor(train) == ObjectiveKind::kCtc) options.objective = ObjectiveKind::kCrossEntropy;
  return options;
}

void CheckOptions(const TrainingOptions& options) {
  const bool is_ctc = options.objective == ObjectiveKind::kCtc;
  if (!options.objective && ObjectiveFor(options.train) == ObjectiveKind::kCtc) {
    Fail("{}: has transcripts and no utt2label, so start from TrainingOptions::CtcRecipe()",
         options.train.dir.string());
  }
  for (const TrainingOption& option : kOptions) {
    const auto check = [&](auto member) {
      const auto& value = options.*member;
      const bool is_usual = value == TrainingOptions::CtcRecipe().*member;
      if (option.use == (is_ctc ? TrainingOption::kCrossEntropy : TrainingOption::kCtc) &&
          !is_usual) {
        Fail("{} is {}for CTC", option.Flag(), is_ctc ? "not " : "only ");
      }
      if (!(is_ctc && is_usual)) CheckLimits(option, value);
    };
    std::visit(check, option.member);
  }
  if (options.pnorm_input_dim % options.pnorm_output_dim != 0) {
    Fail("the p-norm's input dimension, {}, is not a multiple of its output dimension, {}",
         options.pnorm_input_dim, options.pnorm_output_dim);
  }
  if (!options.GivesNet() && !is_ctc) {  // What is known of its size before the data are read.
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
