#include "commands.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/check.h"
#include "base/text.h"
#include "cudamatrix/fall-back.h"
#include "doppio/runtime/isa.h"
#include "doppio/runtime/threads.h"
#include "io/stream/output-guard.h"
#include "nnet/train/experiment-dir.h"
#include "runtime/gpu.h"

namespace doppio::tools {

void DeviceFlags::AddTo(CLI::App* command) {
  command->add_option("--use-gpu", use_gpu_, "optional uses the CPU if no GPU works")
      ->transform(CLI::IsMember({"yes", "no", "optional", "wait"}, CLI::ignore_case))
      ->capture_default_str();
  command->add_flag_callback(
      "--plain-fp32", [] { CuDevice::EnablePlainFp32(); },
      "On a Hopper GPU, multiply floats in plain FP32, which is slower");
  command->add_option("--threads", threads_, "CPU threads; 0 is one a core. Results do not change")
      ->check(CLI::Range(0, kMaxThreads))
      ->capture_default_str();
}

void DeviceFlags::PreferCpu() {
  if (use_gpu_ == "optional") use_gpu_ = "no";
}

void DeviceFlags::ApplyThreads() const { SetNumThreads(threads_); }

void DeviceFlags::Apply(int32 cores) const {
  ApplyThreads();
  if (threads_ == 0 && cores < NumThreads()) SetNumThreads(cores);
  detail::ActiveIsa();  // So that a wrong DOPPIO_ISA is reported at the start.
  CuDevice::Instantiate().SelectGpuId(use_gpu_);
}

void DeviceFlags::Compute(const std::function<void()>& work) const {
  use_gpu_ == "optional" ? detail::WithCpuFallBack(work) : work();
}

std::string DescribeDevice() {
  if (CuDevice::Instantiate().Enabled())
    return "the GPU (" + detail::gpu::GetProperties().name + ")";
  return fmt::format("the CPU ({}, {} thread{})", detail::IsaName(detail::ActiveIsa()),
                     NumThreads(), NumThreads() == 1 ? "" : "s");
}

void PipeFlag::AddTo(CLI::App* command) {
  command->add_flag("--allow-pipes", allowed_,
                    "Run the commands that an scp file lists; it then needs a script's trust");
}

void SearchFlags::AddTo(CLI::App* command) {
  command->add_option("--lm", arpa_, "An ARPA file, gzipped or not [the model's own]")
      ->type_name("FILE");
  command
      ->add_option("--beam", options_.beam,
                   "Hypotheses to keep; 1 is the best path, with no language model")
      ->capture_default_str();
  command
      ->add_option("--lm-weight", options_.lm_weight,
                   "Times the language model's natural logarithms")
      ->capture_default_str();
  command->add_option("--word-bonus", options_.word_bonus, "Added for each word")
      ->capture_default_str();
}

RecognizerOptions SearchFlags::Options() const {
  RecognizerOptions options = options_;
  if (!arpa_.empty()) options.language_model = LanguageModel::ReadArpa(arpa_);
  return options;
}

void GuardModelAndLists(const std::filesystem::path& exp_dir,
                        const std::filesystem::path& data_dir) {
  for (const char* name : detail::ExperimentDir::kFiles) {
    if (!exp_dir.empty()) detail::OutputGuard::CheckInput(exp_dir / name);
  }
  for (const char* name : {"wav.scp", "segments", "utt2spk", "utt2label", "text"}) {
    if (!data_dir.empty()) detail::OutputGuard::CheckInput(data_dir / name);
  }
}

Shard::Shard(std::string_view text) {
  if (text.empty()) return;
  const size_t slash = text.find('/');
  index = detail::ParseNumber<int32>(text.substr(0, slash)).value_or(-1);
  count = detail::ParseNumber<int32>(text.substr(slash + 1)).value_or(0);
  if (slash == std::string_view::npos || index < 0 || index >= count) {
    detail::Fail("--shard is {}, but must be i/n with i from 0 to n - 1", detail::Quote(text));
  }
}

void AddTableFlags(CLI::App* command, DataSource* source, const std::string& prefix) {
  command
      ->add_option("--" + prefix + "feats", source->feats,
                   "Features, in place of a directory's audio")
      ->type_name("RSPECIFIER");
  command
      ->add_option("--" + prefix + "targets", source->targets,
                   "Alignments or posteriors, in place of its utt2label")
      ->type_name("RSPECIFIER");
}

std::string DescribeAccuracy(const Evaluation& evaluation) {
  if (const std::optional<ErrorRates>& errors = evaluation.errors) {
    return fmt::format("WER {:.2f}%, CER {:.2f}%", 100 * errors->words.Rate(),
                       100 * errors->characters.Rate());
  }
  const Accuracy& accuracy = evaluation.accuracy.value();
  std::string text = fmt::format("objective {:.4f}, frames {:.2f}%", accuracy.objective,
                                 100 * accuracy.frame_accuracy);
  if (!accuracy.utterances_correct) return text;
  return fmt::format("{}, utterances {}/{}", text, *accuracy.utterances_correct,
                     evaluation.predictions.size());
}

}  // namespace doppio::tools
