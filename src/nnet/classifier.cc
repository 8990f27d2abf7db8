#include "doppio/nnet/classifier.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "doppio/base/check.h"
#include "doppio/feat/kaldi-options.h"
#include "doppio/io/files.h"
#include "doppio/io/text-file.h"
#include "doppio/nnet/simple-components.h"

namespace doppio {
namespace {

namespace fs = std::filesystem;
using detail::Fail;

constexpr int kFormatVersion = 1;
constexpr const char* kNetFile = "final.raw";
constexpr const char* kLabelsFile = "labels.txt";
constexpr const char* kSettingsFile = "model.json";

std::optional<fs::path> BackUpModel(const fs::path& dir) {
  std::optional<fs::path> backup;
  for (const char* name : {kNetFile, kLabelsFile, kSettingsFile}) {
    if (!fs::exists(dir / name)) continue;
    for (int n = 1; !backup; ++n) {
      const fs::path candidate = dir / fmt::format("backup-{}", n);
      if (!fs::exists(candidate) && fs::create_directory(candidate)) backup = candidate;
    }
    fs::rename(dir / name, *backup / name);
  }
  return backup;
}

void ReadSettings(const fs::path& path, Classifier* classifier) {
  std::ifstream in = detail::OpenInput(path);
  try {
    const auto settings = nlohmann::json::parse(in);
    if (const int version = settings.at("format_version"); version != kFormatVersion) {
      Fail("{}: has format version {}, but this doppio reads version {}", path.string(), version,
           kFormatVersion);
    }
    classifier->sample_rate = settings.at("sample_rate");
    classifier->normalized_by_speaker = settings.at("normalized_by_speaker");
  } catch (const nlohmann::json::exception& error) {
    Fail("{}: {}", path.string(), error.what());
  }
}

std::vector<std::string> ReadLabels(const fs::path& path) {
  const detail::KeyedFile file(path);
  std::vector<std::string> labels(file.Entries().size());
  for (size_t i = 0; i < labels.size(); ++i) {
    const auto* entry = file.Find(std::to_string(i));
    if (entry == nullptr) Fail("{}: has no line for output {}", path.string(), i);
    labels[i] = entry->value;
  }
  return labels;
}

}  // namespace

void detail::CheckIsClassifier(const Nnet& nnet, size_t labels) {
  if (const int32 dim = MfccOptions().num_ceps; nnet.InputDim() != dim) {
    Fail("the net takes {} inputs, but the features have {}", nnet.InputDim(), dim);
  }
  if (static_cast<size_t>(nnet.OutputDim()) != labels) {
    Fail("the net has {} outputs, but there are {} labels", nnet.OutputDim(), labels);
  }
  const auto& components = nnet.Components();
  const auto last = std::find_if(components.rbegin(), components.rend(), [](const auto& component) {
    return component->Type() != SumGroupComponent::kType;
  });
  if (last == components.rend() || (*last)->Type() != SoftmaxComponent::kType) {
    Fail("the net must end in a SoftmaxComponent, so that it gives probabilities");
  }
}

void PrepareModelDir(const fs::path& dir) {
  std::error_code error;
  fs::create_directories(dir, error);
  if (error) Fail("cannot make the directory {}: {}", dir.string(), error.message());
  const detail::StagedFile trial(dir / "trial", "?");
}

std::optional<fs::path> SaveClassifier(const Classifier& classifier, const fs::path& dir) {
  detail::CheckIsClassifier(classifier.nnet, classifier.labels.size());
  PrepareModelDir(dir);
  std::ostringstream net;
  detail::WriteBinaryMarker(net);
  classifier.nnet.Write(net, /*binary=*/true);
  std::string labels;
  for (size_t i = 0; i < classifier.labels.size(); ++i) {
    labels += fmt::format("{} {}\n", i, classifier.labels[i]);
  }
  const nlohmann::json settings = {{"format_version", kFormatVersion},
                                   {"sample_rate", classifier.sample_rate},
                                   {"normalized_by_speaker", classifier.normalized_by_speaker}};

  detail::StagedFile net_file(dir / kNetFile, net.view());
  detail::StagedFile labels_file(dir / kLabelsFile, labels);
  detail::StagedFile settings_file(dir / kSettingsFile, settings.dump(2) + "\n");
  std::optional<fs::path> backup;
  try {
    backup = BackUpModel(dir);
  } catch (const fs::filesystem_error& error) {
    Fail("cannot back up the model in {}: {}", dir.string(), error.code().message());
  }
  labels_file.Commit();
  settings_file.Commit();
  net_file.Commit();
  return backup;
}

Classifier LoadClassifier(const fs::path& dir) {
  Classifier classifier;
  ReadSettings(dir / kSettingsFile, &classifier);
  classifier.labels = ReadLabels(dir / kLabelsFile);
  classifier.nnet = detail::ReadKaldiObject<Nnet>(dir / kNetFile);
  detail::WithPlace((dir / kNetFile).string(),
                    [&] { detail::CheckIsClassifier(classifier.nnet, classifier.labels.size()); });
  return classifier;
}

}  // namespace doppio
