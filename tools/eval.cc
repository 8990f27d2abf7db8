#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "doppio/base/log.h"
#include "io/stream/output-guard.h"
#include "nnet/train/experiment-dir.h"
#include "output-checks.h"

namespace doppio::tools {
namespace {

struct EvalFlags {
  std::string exp_dir;
  DataSource data;
  std::string predictions;
  bool json = false;
  PipeFlag pipes;
  DeviceFlags device;
};

std::string ToJson(const Evaluation& evaluation) {
  using Json = nlohmann::ordered_json;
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
  // The predictions may not replace these either, though scoring need not read them.
  for (const char* name : detail::ExperimentDir::kFiles) {
    detail::OutputGuard::CheckInput(std::filesystem::path(flags.exp_dir) / name);
  }
  for (const char* name : {"wav.scp", "segments", "utt2spk", "utt2label"}) {
    if (!flags.data.dir.empty()) detail::OutputGuard::CheckInput(flags.data.dir / name);
  }
  CheckWritable({flags.predictions});
  flags.device.Apply();
  const Evaluation evaluation =
      Evaluate(LoadClassifier(flags.exp_dir), flags.data, flags.pipes.Allowed());
  if (!flags.predictions.empty()) WritePredictions(evaluation, flags.predictions);
  if (flags.json) {
    fmt::print("{}\n", ToJson(evaluation));
  } else if (evaluation.accuracy) {
    fmt::print("{}\n", DescribeAccuracy(evaluation));
  } else {
    detail::Log("the data have no utt2label or targets, so there is no accuracy");
    if (flags.predictions.empty()) WritePredictions(evaluation, "-");
  }
}

}  // namespace

void AddEval(CLI::App* app) {
  const auto flags = std::make_shared<EvalFlags>();
  CLI::App* command = app->add_subcommand("eval", "Score a trained model, or label new audio");
  command->add_option("EXP_DIR", flags->exp_dir, "What doppio train wrote")->required();
  command->add_option("DATA_DIR", flags->data.dir,
                      "A data directory; with no utt2label, the predictions are the output");
  AddTableFlags(command, &flags->data);
  command->add_flag("--json", flags->json, "Print the scores as one JSON object");
  command
      ->add_option("--predictions", flags->predictions,
                   "Write a line 'utterance label' for each; - is standard output")
      ->type_name("FILE");
  flags->pipes.AddTo(command);
  flags->device.AddTo(command);
  command->footer("Example:\n  doppio eval --json --predictions=test.txt exp/digits data/test");
  command->callback([flags] { Eval(*flags); });
}

}  // namespace doppio::tools
