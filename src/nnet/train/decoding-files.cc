#include "nnet/train/decoding-files.h"

#include <algorithm>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "io/stream/input.h"
#include "nnet/train/experiment-dir.h"

namespace doppio::detail {
namespace {

/// decode.sh always runs apply-cmvn with each speaker's statistics. It is to do what the training's
/// features had, and so nothing unless they came through that program or were normalised by
/// speaker.
std::string CmvnOptions(const TrainingOptions& options, const Classifier& model) {
  if (options.train.feats.empty() && !model.normalized_globally) {
    return "--norm-means=true --norm-vars=true";
  }
  for (const std::string_view command : Split(options.train.feats, "|")) {
    const std::vector<std::string_view> words = Split(command);
    const auto program = std::ranges::find_if(words, [](std::string_view word) {
      return word.substr(word.find_last_of(":/") + 1) == "apply-cmvn";
    });
    if (program == words.end()) continue;
    std::string flags;
    auto word = program + 1;
    for (; word != words.end() && word->starts_with("--"); ++word) {
      if (!word->starts_with("--utt2spk")) flags.append(flags.empty() ? "" : " ").append(*word);
    }
    // Statistics in a plain file, and not in a table, are global ones.
    if (word != words.end() && word->find(':') != std::string_view::npos) return flags;
  }
  return "--norm-means=false --norm-vars=false";
}

}  // namespace

void AddDecodingFiles(const TrainingOptions& options, bool speaks, Classifier* model) {
  if (!model->transitions) return;
  const std::filesystem::path tree =
      (options.transition_model.empty() ? options.init_model : options.transition_model)
          .parent_path() /
      ExperimentDir::kTree;
  if (exists(tree)) {
    model->decoding_files[ExperimentDir::kTree] = ReadWholeFile(tree, size_t{1} << 30);
  } else if (speaks) {
    Warn(
        fmt::format("there is no {}; copy the HMMs' tree beside final.mdl to make a decoding graph",
                    tree.string()));
  }
  model->decoding_files[ExperimentDir::kCmvnOptions] = CmvnOptions(options, *model) + "\n";
  if (const int32 factor = options.frame_subsampling_factor.value_or(1); factor > 1) {
    model->decoding_files[ExperimentDir::kSubsampling] = fmt::format("{}\n", factor);
  }
}

}  // namespace doppio::detail
