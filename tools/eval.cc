#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "doppio/base/log.h"
#include "io/stream/output-guard.h"
#include "nnet/data/front-end.h"
#include "output-checks.h"

namespace doppio::tools {
namespace {

struct EvalFlags {
  std::string exp_dir;
  DataSource data;
  std::string predictions;
  bool json = false;
  SearchFlags search;
  PipeFlag pipes;
  DeviceFlags device;
};

using Json = nlohmann::ordered_json;

std::string ErrorsAsJson(const Evaluation& evaluation) {
  Json json = {{"frames", evaluation.frames}, {"utterances", evaluation.predictions.size()}};
  const auto add = [&](const char* rate, const char* length, const std::string& prefix,
                       const Edits& edits) {
    const auto known = [&](auto value) { return evaluation.errors ? Json(value) : Json(); };
    json[rate] = known(edits.Rate());
    json[length] = known(edits.length);
    json[prefix + "insertions"] = known(edits.insertions);
    json[prefix + "deletions"] = known(edits.deletions);
    json[prefix + "substitutions"] = known(edits.substitutions);
  };
  const ErrorRates errors = evaluation.errors.value_or(ErrorRates());
  add("wer", "words", "", errors.words);
  add("cer", "characters", "character_", errors.characters);
  return json.dump();
}

/// As a line of Kaldi's compute-wer.
std::string DescribeEdits(const char* name, const Edits& edits) {
  return fmt::format("%{} {:.2f} [ {} / {}, {} ins, {} del, {} sub ]", name, 100 * edits.Rate(),
                     edits.Errors(), edits.length, edits.insertions, edits.deletions,
                     edits.substitutions);
}

std::string ToJson(const Evaluation& evaluation) {
  const auto& accuracy = evaluation.accuracy;
  return Json{
      {"frames", evaluation.frames},
      {"objective", accuracy ? Json(accuracy->objective) : Json()},
      {"frame_accuracy", accuracy ? Json(accuracy->frame_accuracy) : Json()},
      {"utterances", evaluation.predictions.size()},
      {"utterances_correct",
       accuracy && accuracy->utterances_correct ? Json(*accuracy->utterances_correct) : Json()}}
      .dump();
}

void Eval(const EvalFlags& flags) {
  const detail::OutputGuard guard({flags.predictions});
  GuardModelAndLists(flags.exp_dir, flags.data.dir);
  CheckWritable({flags.predictions});
  flags.device.Apply();
  const Classifier model = LoadClassifier(flags.exp_dir);
  RecognizerOptions search = flags.search.Options();
  search.pipes = flags.pipes.Allowed();
  const bool searches = model.IsRecognizer() || search.language_model;
  if (searches) detail::CheckIsAudioAlone(flags.data);
  const Evaluation evaluation = searches ? Recognizer(model, search).Evaluate(flags.data.dir)
                                         : Evaluate(model, flags.data, search.pipes);
  if (!flags.predictions.empty()) WritePredictions(evaluation, flags.predictions);
  if (flags.json) {
    fmt::print("{}\n", searches ? ErrorsAsJson(evaluation) : ToJson(evaluation));
  } else if (evaluation.errors) {
    fmt::print("{}\n{}\n", DescribeEdits("WER", evaluation.errors->words),
               DescribeEdits("CER", evaluation.errors->characters));
  } else if (evaluation.accuracy) {
    fmt::print("{}\n", DescribeAccuracy(evaluation));
  } else {
    detail::Log(searches ? "the data have no text, so there are no error rates"
                         : "the data have no utt2label or targets, so there is no accuracy");
    if (flags.predictions.empty()) WritePredictions(evaluation, "-");
  }
}

}  // namespace

void AddEval(CLI::App* app) {
  const auto flags = std::make_shared<EvalFlags>();
  CLI::App* command = app->add_subcommand("eval", "Score a trained model, or label new audio");
  command->add_option("EXP_DIR", flags->exp_dir, "What doppio train wrote")->required();
  command->add_option(
      "DATA_DIR", flags->data.dir,
      "A data directory; with no text or utt2label, the predictions are the output");
  AddTableFlags(command, &flags->data);
  command->add_flag("--json", flags->json, "Print the scores as one JSON object");
  command
      ->add_option(
          "--predictions", flags->predictions,
          "Write a line 'utterance words' or 'utterance label' for each; - is standard output")
      ->type_name("FILE");
  flags->search.AddTo(command);
  flags->pipes.AddTo(command);
  flags->device.AddTo(command);
  command->footer("Example:\n  doppio eval --json --predictions=test.txt exp/digits data/test");
  command->callback([flags] { Eval(*flags); });
}

}  // namespace doppio::tools
