#include "commands.h"

#include <fmt/core.h>

#include "doppio/runtime/gpu.h"
#include "doppio/runtime/isa.h"
#include "doppio/runtime/threads.h"

namespace doppio::tools {

void DeviceFlags::AddTo(CLI::App* command) {
  command->add_option("--use-gpu", use_gpu_, "optional uses the CPU if no GPU works")
      ->transform(CLI::IsMember({"yes", "no", "optional", "wait"}, CLI::ignore_case))
      ->capture_default_str();
  command->add_option("--threads", threads_, "CPU threads; 0 is one a core. Results do not change")
      ->check(CLI::Range(0, kMaxThreads))
      ->capture_default_str();
}

void DeviceFlags::PreferCpu() {
  if (use_gpu_ == "optional") use_gpu_ = "no";
}

void DeviceFlags::ApplyThreads() const { SetNumThreads(threads_); }

std::string DeviceFlags::Apply() const {
  ApplyThreads();
  const std::string_view isa = detail::IsaName(detail::ActiveIsa());
  CuDevice::Instantiate().SelectGpuId(use_gpu_);
  if (CuDevice::Instantiate().Enabled())
    return "the GPU (" + detail::gpu::GetProperties().name + ")";
  return fmt::format("the CPU ({}, {} thread{})", isa, NumThreads(), NumThreads() == 1 ? "" : "s");
}

void PipeFlag::AddTo(CLI::App* command) {
  command->add_flag("--allow-pipes", allowed_,
                    "=false refuses the commands that an scp file lists");
}

std::string DescribeAccuracy(const Evaluation& evaluation) {
  const Accuracy& accuracy = evaluation.accuracy.value();
  return fmt::format("objective {:.4f}, frames {:.2f}%, utterances {}/{}", accuracy.objective,
                     100 * accuracy.frame_accuracy, accuracy.utterances_correct,
                     evaluation.predictions.size());
}

}  // namespace doppio::tools
