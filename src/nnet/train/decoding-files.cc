#include "nnet/train/decoding-files.h"

#include <algorithm>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "io/stream/input.h"

namespace doppio::detail {
namespace {

constexpr size_t kMaxDecodingFileBytes = size_t{1} << 30;
constexpr const char* kNoCmvn = "--norm-means=false --norm-vars=false\n";

/// The options for decode.sh, if the table's commands include apply-cmvn.
std::optional<std::string> CmvnOptionsIn(const std::string& rspecifier) {
  for (const std::string_view command : Split(rspecifier, "|")) {
    const std::vector<std::string_view> words = Split(command);
    auto word = std::ranges::find_if(words, [](std::string_view each) {
      return each.substr(each.find_last_of(":/") + 1) == "apply-cmvn";
    });
    if (word == words.end()) continue;
    std::string flags;
    for (++word; word != words.end() && word->starts_with("--"); ++word) {
      if (!word->starts_with("--utt2spk")) flags.append(flags.empty() ? "" : " ").append(*word);
    }
    // Statistics in a plain file, and not in a table, are global ones.
    const bool has_table = word != words.end() && word->find(':') != std::string_view::npos;
    return has_table ? flags + "\n" : kNoCmvn;
  }
  return std::nullopt;
}

/// decode.sh always runs apply-cmvn with each speaker's statistics, which is to do what the
/// training's features had done to them. `theirs` is the file of the HMMs' own system.
std::string CmvnOptions(const TrainingOptions& options, const DataSet& data,
                        const Classifier& model, const std::filesystem::path& theirs) {
  if (options.train.feats.empty()) {
    return model.normalized_globally ? kNoCmvn : "--norm-means=true --norm-vars=true\n";
  }
  if (const std::optional<std::string> flags = CmvnOptionsIn(options.train.feats)) return *flags;
  return data.is_centred && exists(theirs) ? ReadWholeFile(theirs, kMaxDecodingFileBytes) : kNoCmvn;
}

}  // namespace

void AddDecodingFiles(const TrainingOptions& options, const DataSet& data, const ExperimentDir& dir,
                      Classifier* model) {
  if (!model->transitions) return;
  const std::filesystem::path from =
      (options.transition_model.empty() ? options.init_model : options.transition_model)
          .parent_path();
  const auto add = [&](const char* name, const std::string& contents) {
    if (dir.Has(name) && !dir.Holds(name, contents)) {
      return Warn(fmt::format("keeping {}, though this run would have written another",
                              (dir.Path() / name).string()));
    }
    model->decoding_files[name] = contents;
  };
  if (const std::filesystem::path tree = from / ExperimentDir::kTree; exists(tree)) {
    add(ExperimentDir::kTree, ReadWholeFile(tree, kMaxDecodingFileBytes));
  } else if (!dir.Has(ExperimentDir::kTree)) {
    Warn(fmt::format("there is no {}; for decoding, copy the HMMs' tree to {}", tree.string(),
                     dir.Path().string()));
  }
  add(ExperimentDir::kCmvnOptions,
      CmvnOptions(options, data, *model, from / ExperimentDir::kCmvnOptions));
  if (const int32 factor = options.frame_subsampling_factor.value_or(1); factor > 1) {
    add(ExperimentDir::kSubsampling, fmt::format("{}\n", factor));
  }
}

}  // namespace doppio::detail
