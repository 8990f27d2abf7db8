#include "commands.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/check.h"
#include "base/text.h"
#include "cudamatrix/fall-back.h"
#include "doppio/runtime/isa.h"
#include "doppio/runtime/threads.h"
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
  const Accuracy& accuracy = evaluation.accuracy.value();
  std::string text = fmt::format("objective {:.4f}, frames {:.2f}%", accuracy.objective,
                                 100 * accuracy.frame_accuracy);
  if (!accuracy.utterances_correct) return text;
  return fmt::format("{}, utterances {}/{}", text, *accuracy.utterances_correct,
                     evaluation.predictions.size());
}

}  // namespace doppio::tools
