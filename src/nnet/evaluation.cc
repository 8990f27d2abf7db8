#include "doppio/nnet/evaluation.h"

#include "doppio/io/files.h"
#include "doppio/nnet/data-set.h"

namespace doppio {

Evaluation Evaluate(const Classifier& classifier, const std::filesystem::path& data_dir,
                    Pipes pipes) {
  detail::CheckIsClassifier(classifier.nnet, classifier.labels.size());
  return detail::DataSet(detail::ReadDataDir(data_dir, pipes), classifier).Evaluate(classifier);
}

void WritePredictions(const Evaluation& evaluation, const std::filesystem::path& path) {
  std::string text;
  for (const auto& [utterance, label] : evaluation.predictions) {
    text += fmt::format("{} {}\n", utterance, label);
  }
  std::error_code ignored;
  const bool follow =
      path != "/dev/stdout" && is_symlink(path, ignored) && is_regular_file(path, ignored);
  detail::StagedFile(follow ? canonical(path) : path, text).Commit();
}

}  // namespace doppio
