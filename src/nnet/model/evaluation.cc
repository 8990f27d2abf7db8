#include "doppio/nnet/evaluation.h"

#include "base/check.h"
#include "doppio/nnet/recognizer.h"
#include "io/stream/output.h"
#include "nnet/data/front-end.h"
#include "nnet/model/scores.h"

namespace doppio {

Evaluation Evaluate(const Classifier& classifier, const DataSource& source, Pipes pipes) {
  detail::CheckIsClassifier(classifier);
  if (classifier.IsRecognizer()) {
    detail::CheckIsAudioAlone(source);
    return Recognizer(classifier, {.pipes = pipes}).Evaluate(source.dir);
  }
  const detail::DataLists lists(source, pipes);
  detail::CheckFeatureOrigin(classifier, lists);
  return detail::EvaluateSet(
      classifier, detail::DataSet(lists, classifier, {std::filesystem::temp_directory_path()}));
}

void WritePredictions(const Evaluation& evaluation, const std::filesystem::path& path) {
  std::string text;
  for (const auto& [utterance, label] : evaluation.predictions) {
    text += fmt::format("{}{}{}\n", utterance, label.empty() ? "" : " ", label);
  }
  detail::WriteWholeFile(path, text);
}

}  // namespace doppio
