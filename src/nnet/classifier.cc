#include "doppio/nnet/classifier.h"

#include <algorithm>
#include <list>
#include <nlohmann/json.hpp>

#include "doppio/base/check.h"
#include "doppio/feat/kaldi-options.h"
#include "doppio/io/files.h"
#include "doppio/io/text-file.h"
#include "doppio/nnet/experiment-dir.h"
#include "doppio/nnet/simple-components.h"

namespace doppio {
namespace {

namespace fs = std::filesystem;
using detail::ExperimentDir;
using detail::Fail;

constexpr int kFormatVersion = 1;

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

void detail::CheckIsClassifier(const Classifier& classifier) {
  const Nnet& nnet = classifier.nnet;
  const size_t labels = classifier.labels.size();
  if (const int32 dim = MfccOptions().num_ceps;
      classifier.sample_rate > 0 && nnet.InputDim() != dim) {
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

std::optional<fs::path> SaveClassifier(const Classifier& classifier, const fs::path& dir) {
  detail::CheckIsClassifier(classifier);
  const ExperimentDir files(dir);
  std::string labels;
  for (size_t i = 0; i < classifier.labels.size(); ++i) {
    labels += fmt::format("{} {}\n", i, classifier.labels[i]);
  }
  const nlohmann::json settings = {{"format_version", kFormatVersion},
                                   {"sample_rate", classifier.sample_rate},
                                   {"normalized_by_speaker", classifier.normalized_by_speaker}};

  std::list<detail::StagedFile> staged;
  staged.emplace_back(dir / ExperimentDir::kLabels, labels);
  staged.emplace_back(dir / ExperimentDir::kSettings, settings.dump(2) + "\n");
  if (classifier.priors.Dim() > 0) {
    staged.emplace_back(dir / ExperimentDir::kPriors, detail::KaldiBytes(classifier.priors));
  }
  if (classifier.transitions) {
    staged.emplace_back(dir / ExperimentDir::kAcousticModel, detail::KaldiBytes(classifier));
  }
  staged.emplace_back(dir / ExperimentDir::kNet, detail::KaldiBytes(classifier.nnet));
  std::optional<fs::path> backup = files.Has(ExperimentDir::kNet) ? files.BackUp() : std::nullopt;
  for (detail::StagedFile& file : staged) file.Commit();
  return backup;
}

Classifier LoadClassifier(const fs::path& dir) {
  Classifier classifier;
  ReadSettings(dir / ExperimentDir::kSettings, &classifier);
  classifier.labels = ReadLabels(dir / ExperimentDir::kLabels);
  const fs::path net = dir / ExperimentDir::kNet;
  classifier.nnet = detail::ReadKaldiObject<Nnet>(net);
  detail::WithPlace(net.string(), [&] { detail::CheckIsClassifier(classifier); });
  if (const fs::path priors = dir / ExperimentDir::kPriors; fs::exists(priors)) {
    classifier.priors = detail::ReadKaldiObject<Vector<float>>(priors);
  }
  return classifier;
}

}  // namespace doppio
