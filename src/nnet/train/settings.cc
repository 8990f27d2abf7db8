#include "nnet/train/settings.h"

#include <cmath>

#include "base/check.h"
#include "base/checksum.h"
#include "base/text.h"
#include "io/stream/files.h"
#include "io/text/text-file.h"
#include "nnet/components/component.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

std::string DescribeFile(const fs::path& path) {
  if (path.empty()) return "not given";
  constexpr size_t kMaxBytes = size_t{1} << 35;
  return fmt::format("a file with the checksum {:08x}",
                     Checksum().Add(ReadWholeFile(path, kMaxBytes)).value);
}

/// By its words, and the files that they name.
std::string DescribeConfig(const fs::path& path) {
  if (path.empty()) return "not given";
  Checksum checksum;
  for (const Line& line : ReadEntries(path)) {
    for (const std::string_view word :
         Split(std::string_view(line.text).substr(0, line.text.find('#')))) {
      const size_t equals = word.find('=');
      const std::string name = LowerCase(word.substr(0, equals));
      checksum.Add(name == "matrix" || name == "scales"
                       ? DescribeFile(FindFile(word.substr(equals + 1), path.parent_path()))
                       : LowerCase(word));
    }
  }
  return fmt::format("a config with the checksum {:08x}", checksum.value);
}

void Describe(const char* name, const DataSet* set, Settings* settings) {
  settings->emplace_back(
      fmt::format("the {} input", name),
      set == nullptr ? "not given"
                     : fmt::format("{} utterances of {} frames with the checksum {:08x}",
                                   set->utterances.size(), set->frames, set->features_checksum));
  if (set == nullptr) return;
  settings->emplace_back(fmt::format("the checksum of the {} targets", name),
                         fmt::format("{:08x}", set->targets_checksum));
}

}  // namespace

void CheckOptions(const TrainingOptions& options) {
  constexpr int32 kMost = 1 << 30;
  CheckedInt("the number of epochs", options.epochs);
  CheckedInt("the number of extra epochs", options.extra_epochs, 0);
  CheckedInt("the minibatch size", options.minibatch_size, 1, kMost);
  CheckedInt("the number of classes", options.num_classes, 0);
  CheckedInt("the splice width", options.splice_width, 0, kMaxContext);
  CheckedInt("the number of hidden layers", options.hidden_layers, 1, kMaxComponents / 4);
  CheckedInt("the p-norm's input dimension", options.pnorm_input_dim);
  CheckedInt("the p-norm's output dimension", options.pnorm_output_dim);
  CheckedInt("the period of new layers", options.add_layers_period, 0);
  CheckedInt("the number of frames in an iteration", options.frames_per_iteration, 1, kMost);
  CheckedInt("the size of the shuffle buffer", options.shuffle_buffer, 1, kMost);
  CheckedInt("the number of iterations to average", options.average_last);
  if (options.pnorm_input_dim % options.pnorm_output_dim != 0) {
    Fail("the p-norm's input dimension, {}, is not a multiple of its output dimension, {}",
         options.pnorm_input_dim, options.pnorm_output_dim);
  }
  if (!options.GivesNet()) {  // What is known of its size before the data are read.
    CheckNetSize(options.hidden_layers, (options.hidden_layers - int64{1}) *
                                            options.pnorm_input_dim *
                                            (options.pnorm_output_dim + 1));
  }
  for (const float rate :
       {options.initial_learning_rate, options.final_learning_rate.value_or(1)}) {
    if (!std::isfinite(rate) || rate <= 0) {
      Fail("a learning rate is {} but must be finite and positive", rate);
    }
  }
  if (!(std::abs(options.prior_scale_power) <= 10)) {
    Fail("the power of the priors is {} but must be from -10 to 10", options.prior_scale_power);
  }
  if (!(options.checkpoint_seconds >= 0)) {
    Fail("the time between checkpoints is {} but must not be negative", options.checkpoint_seconds);
  }
  if (options.cmvn && !options.train.feats.empty()) {
    Fail("--cmvn is for audio; a table of features is used as it is, so normalise it first");
  }
  if (!options.nnet_config.empty() && !options.init_model.empty()) {
    Fail("the net can come from a config or from a model, but not from both");
  }
}

Settings DescribeOptions(const TrainingOptions& options, int32 ranks) {
  Settings settings;
  const auto add = [&](const char* name, const auto& value) {
    settings.emplace_back(name, fmt::format("{}", value));
  };
  add("the number of ranks", ranks);
  add("--num-classes", options.num_classes);
  if (options.cmvn) add(kCmvnSetting, options.cmvn == Cmvn::kGlobal ? "global" : "speaker");
  add("--nnet-config", DescribeConfig(options.nnet_config));
  add("--init-model", DescribeFile(options.init_model));
  add("--transition-model", DescribeFile(options.transition_model));
  if (!options.GivesNet()) {
    add("--splice-width", options.splice_width);
    add("--hidden-layers", options.hidden_layers);
    add("--pnorm-input-dim", options.pnorm_input_dim);
    add("--pnorm-output-dim", options.pnorm_output_dim);
    add("--lda", options.lda);
    add("--prior-scale-power", options.prior_scale_power);
    add("--add-layers-period", options.add_layers_period);
  }
  add("--epochs", options.epochs);
  add("--extra-epochs", options.extra_epochs);
  add("--minibatch-size", options.minibatch_size);
  add("--initial-learning-rate", options.initial_learning_rate);
  options.final_learning_rate ? add("--final-learning-rate", *options.final_learning_rate)
                              : add("--final-learning-rate", "not given");
  add("--frames-per-iteration", options.frames_per_iteration);
  add("--shuffle-buffer", options.shuffle_buffer);
  add("--tf32", options.tf32);
  add("--srand", options.srand);
  add("--average-last", options.average_last);
  add("--rescale-layers", options.rescale_layers);
  return settings;
}

Settings DescribeData(const DataSet& train, const DataSet* valid,
                      const std::vector<std::string>& labels) {
  Checksum checksum;
  for (const std::string& label : labels) checksum.Add(label + "\n");
  Settings settings = {{"the set of classes",
                        fmt::format("{} with the checksum {:08x}", labels.size(), checksum.value)}};
  Describe("training", &train, &settings);
  Describe("validation", valid, &settings);
  return settings;
}

}  // namespace doppio::detail
