#include "doppio/nnet/classifier.h"

#include <nlohmann/json.hpp>

#include "base/check.h"
#include "base/text.h"
#include "io/stream/files.h"
#include "io/stream/output.h"
#include "io/text/text-file.h"
#include "nnet/data/front-end.h"
#include "nnet/model/json-integer.h"
#include "nnet/model/scores.h"
#include "nnet/train/experiment-dir.h"

namespace doppio {
namespace {

namespace fs = std::filesystem;
using detail::ExperimentDir;
using detail::Fail;

// A model of labels is still written as version 2, which more releases read.
constexpr int kFormatVersion = 3;

void ReadSettings(const fs::path& path, Classifier* classifier) {
  const std::string text = detail::ReadWholeFile(path, size_t{1} << 20);
  try {
    const auto settings = nlohmann::json::parse(text);
    const auto integer = [&](const char* name) {
      return detail::WithLocation(
          path.string(), [&] { return detail::JsonInteger<int32>(name, settings.at(name)); });
    };
    const int32 version = integer("format_version");
    if (version < 1 || version > kFormatVersion) {
      Fail("{}: has format version {}, but this doppio reads versions 1 to {}", path.string(),
           version, kFormatVersion);
    }
    classifier->sample_rate = integer("sample_rate");
    classifier->normalized_by_speaker = settings.at("normalized_by_speaker");
    if (version == 1) return;
    classifier->normalized_globally = settings.at("normalized_globally");
    classifier->feature_deviation = settings.at("feature_deviation");
    if (version == 2) return;
    if (settings.at("objective") != "ctc") Fail("{}: its objective is not ctc", path.string());
    classifier->frame_subsampling_factor = integer("frame_subsampling_factor");
    classifier->language_model =
        LanguageModel::ReadArpa(path.parent_path() / ExperimentDir::kLanguageModel);
  } catch (const nlohmann::json::exception& error) {
    Fail("{}: {}", path.string(), error.what());
  }
}

/// A label is the rest of its line, byte for byte as it was stored.
std::vector<std::string> ReadLabels(const fs::path& path) {
  const std::vector<detail::Line> lines = detail::ReadEntries(path);
  std::vector<std::string> labels(lines.size());
  for (const detail::Line& line : lines) {
    const std::string_view text = line.text;
    const size_t gap = text.find_first_of(" \t,;");
    const size_t output = detail::ParseNumber<uint32>(text.substr(0, gap)).value_or(labels.size());
    if (gap >= text.size() - 1 || output >= labels.size() || !labels[output].empty()) {
      Fail("{}: expected a further output from 0 to {} and its label, but found {}",
           detail::LocationOf(path, line.number), labels.size() - 1, detail::Quote(text));
    }
    labels[output] = detail::Trim(text.substr(gap + 1));
  }
  return labels;
}

}  // namespace

std::optional<fs::path> SaveClassifier(const Classifier& classifier, const fs::path& dir) {
  detail::CheckIsClassifier(classifier);
  const ExperimentDir files(dir);
  std::string labels;
  for (size_t i = 0; i < classifier.labels.size(); ++i) {
    labels += fmt::format("{} {}\n", i, classifier.labels[i]);
  }
  nlohmann::json settings = {{"format_version", classifier.IsRecognizer() ? kFormatVersion : 2},
                             {"sample_rate", classifier.sample_rate},
                             {"normalized_by_speaker", classifier.normalized_by_speaker},
                             {"normalized_globally", classifier.normalized_globally},
                             {"feature_deviation", classifier.feature_deviation}};
  if (classifier.IsRecognizer()) {
    settings["objective"] = "ctc";
    settings["frame_subsampling_factor"] = classifier.frame_subsampling_factor;
  }

  detail::OutputSet staged(detail::Output::kDurable);
  std::vector<const char*> in_the_way;
  const auto add = [&](const char* name, const std::string& contents) {
    staged.Add(dir / name, contents);
    if (files.Has(name) && !files.Holds(name, contents)) in_the_way.push_back(name);
  };
  add(ExperimentDir::kLabels, labels);
  add(ExperimentDir::kSettings, settings.dump(2) + "\n");
  if (classifier.normalized_globally) {
    add(ExperimentDir::kCmvnStats, detail::KaldiBytes(classifier.cmvn_stats));
  }
  if (classifier.language_model) {
    std::ostringstream arpa;
    classifier.language_model->WriteArpa(arpa);
    add(ExperimentDir::kLanguageModel, std::move(arpa).str());
  }
  if (classifier.priors.Dim() > 0)
    add(ExperimentDir::kPriors, detail::KaldiBytes(classifier.priors));
  if (classifier.transitions) add(ExperimentDir::kAcousticModel, detail::KaldiBytes(classifier));
  for (const auto& [name, contents] : classifier.decoding_files) add(name.c_str(), contents);
  add(ExperimentDir::kNet, detail::KaldiBytes(classifier.nnet));
  staged.Finish();
  std::optional<fs::path> backup =
      files.Has(ExperimentDir::kNet) ? files.BackUp() : files.BackUp(in_the_way);
  staged.Close();
  return backup;
}

Classifier LoadClassifier(const fs::path& dir) {
  Classifier classifier;
  ReadSettings(dir / ExperimentDir::kSettings, &classifier);
  classifier.labels = ReadLabels(dir / ExperimentDir::kLabels);
  const fs::path net = dir / ExperimentDir::kNet;
  classifier.nnet = detail::ReadKaldiObject<Nnet>(net);
  if (const fs::path stats = dir / ExperimentDir::kCmvnStats; classifier.normalized_globally) {
    classifier.cmvn_stats = detail::ReadKaldiObject<Matrix<double>>(stats);
    detail::WithLocation(stats.string(), [&] { detail::CheckCmvnStats(classifier); });
  }
  detail::WithLocation(net.string(), [&] { detail::CheckIsClassifier(classifier); });
  if (const fs::path priors = dir / ExperimentDir::kPriors; fs::exists(priors)) {
    classifier.priors = detail::ReadKaldiObject<Vector<float>>(priors);
  }
  return classifier;
}

}  // namespace doppio
