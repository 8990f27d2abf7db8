// doppio transcribe and doppio align, which differ only in where their words come from.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <memory>

#include "base/check.h"
#include "base/text.h"
#include "commands.h"
#include "doppio/base/log.h"
#include "io/stream/output-guard.h"
#include "io/stream/output.h"
#include "nnet/decode/audio-inputs.h"
#include "output-checks.h"

namespace doppio::tools {
namespace {

struct FormatInfo {
  TranscriptFormat format;
  const char* extension;
  bool holds_one;
};

const std::map<std::string, FormatInfo>& TranscriptFormats() {
  static const std::map<std::string, FormatInfo> kFormats = {
      {"text", {TranscriptFormat::kText, ".txt", false}},
      {"ctm", {TranscriptFormat::kCtm, ".ctm", false}},
      {"json", {TranscriptFormat::kJson, ".json", false}},
      {"srt", {TranscriptFormat::kSrt, ".srt", true}},
      {"textgrid", {TranscriptFormat::kTextGrid, ".TextGrid", true}}};
  return kFormats;
}

struct TranscriptFlags {
  bool aligns = false;
  std::string exp_dir;
  std::vector<std::filesystem::path> inputs;
  std::string format;
  std::filesystem::path output_dir;
  bool overwrites = false;
  SearchFlags search;
  PipeFlag pipes;
  DeviceFlags device;
};

/// A key may have folders, but cannot lead out of the output's.
std::string OutputFor(const TranscriptFlags& flags, const std::string& key) {
  std::filesystem::path path = flags.output_dir / "";
  for (const std::string_view part : detail::Split(key, "/")) path /= part == ".." ? "__" : part;
  return path.concat(TranscriptFormats().at(flags.format).extension);
}

/// Lists the inputs, so that all that can be wrong with the outputs shows before the work.
std::vector<std::string> PlanOutputs(const TranscriptFlags& flags) {
  const bool holds_one = TranscriptFormats().at(flags.format).holds_one;
  if (flags.output_dir.empty() && !holds_one) return {};
  const detail::DataDir all = detail::ListAudioInputs(flags.inputs, flags.pipes.Allowed());
  if (flags.output_dir.empty()) {
    if (all.utterances.size() == 1) return {};
    detail::Fail("a file of --format={} holds one utterance, but there are {}; give --output-dir",
                 flags.format, all.utterances.size());
  }
  std::vector<std::string> outputs;
  for (const detail::Utterance& utterance : all.utterances) {
    const std::filesystem::path path = outputs.emplace_back(OutputFor(flags, utterance.id));
    std::error_code error;
    create_directories(path.parent_path(), error);
    if (error)
      detail::Fail("cannot make the folder {}: {}", path.parent_path().string(), error.message());
    if (exists(symlink_status(path)) && !flags.overwrites) {
      detail::Fail("{}: is there already; give --overwrite to replace it", path.string());
    }
  }
  CheckWritable(outputs);
  return outputs;
}

void WriteTranscripts(const TranscriptFlags& flags) {
  const detail::OutputGuard guard(PlanOutputs(flags));
  GuardModelAndLists(flags.exp_dir, "");
  flags.device.Apply();
  RecognizerOptions options = flags.search.Options();
  options.pipes = flags.pipes.Allowed();
  std::vector<std::string> failures;
  options.on_failure = [&](const std::string& message) { failures.push_back(message); };
  std::vector<Transcript> transcripts;
  flags.device.Compute([&] {
    failures.clear();
    const Classifier model = LoadClassifier(flags.exp_dir);
    Recognizer recognizer(model, options);
    transcripts =
        flags.aligns ? recognizer.Align(flags.inputs[0]) : recognizer.Transcribe(flags.inputs);
  });
  if (failures.size() == 1 && transcripts.empty()) throw Error(failures[0]);
  const TranscriptFormat format = TranscriptFormats().at(flags.format).format;
  if (flags.output_dir.empty()) {
    if (!transcripts.empty()) detail::WriteWholeFile("-", FormatTranscripts(transcripts, format));
  } else {
    for (const Transcript& each : transcripts) {
      detail::WriteWholeFile(OutputFor(flags, each.key), FormatTranscripts({each}, format));
    }
  }
  if (failures.empty()) return;
  for (const std::string& failure : failures) detail::LogError(failure);
  detail::Fail("the output lacks what the {} {} above name{}", failures.size(),
               failures.size() == 1 ? "error" : "errors", failures.size() == 1 ? "s" : "");
}

void AddOutputFlags(CLI::App* command, const std::shared_ptr<TranscriptFlags>& flags) {
  std::vector<std::string> names;
  for (const auto& [name, info] : TranscriptFormats()) names.push_back(name);
  command->add_option("--format", flags->format, "All but text have the words' times")
      ->transform(CLI::IsMember(names, CLI::ignore_case))
      ->capture_default_str();
  command
      ->add_option("--output-dir", flags->output_dir,
                   "Gets a file for each utterance, in place of standard output")
      ->type_name("DIR");
  command->add_flag("--overwrite", flags->overwrites,
                    "Replace the files of those names that it has");
  flags->pipes.AddTo(command);
  flags->device.AddTo(command);
  command->callback([flags] { WriteTranscripts(*flags); });
}

}  // namespace

void AddTranscribe(CLI::App* app) {
  const auto flags = std::make_shared<TranscriptFlags>();
  flags->format = "text";
  CLI::App* command =
      app->add_subcommand("transcribe", "Print the words of recordings, or their labels");
  command->add_option("EXP_DIR", flags->exp_dir, "What doppio train wrote")
      ->required()
      ->type_name("");
  command->add_option("INPUT", flags->inputs, "Audio files, folders of them, or data directories")
      ->required()
      ->type_name("");
  flags->search.AddTo(command);
  AddOutputFlags(command, flags);
  command->footer(
      "Example:\n  doppio transcribe exp/asr talk.m4a\n"
      "  doppio transcribe --format=srt --output-dir=subtitles exp/asr talks");
}

void AddAlign(CLI::App* app) {
  const auto flags = std::make_shared<TranscriptFlags>();
  flags->aligns = true;
  flags->format = "ctm";
  flags->inputs.resize(1);
  CLI::App* command = app->add_subcommand("align", "Find the times of each transcript's words");
  command->add_option("EXP_DIR", flags->exp_dir, "A recogniser that doppio train wrote")
      ->required()
      ->type_name("");
  command->add_option("DATA_DIR", flags->inputs[0], "Has wav.scp and text")
      ->required()
      ->type_name("");
  AddOutputFlags(command, flags);
  command->footer(
      "Example:\n  doppio align exp/asr data/test > test.ctm\n"
      "  doppio align --format=textgrid --output-dir=grids exp/asr data/test");
}

}  // namespace doppio::tools
