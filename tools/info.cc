#include <fmt/core.h>

#include "commands.h"
#include "doppio/base/version.h"
#include "doppio/runtime/isa.h"
#include "doppio/runtime/threads.h"
#include "kernels/cpu/lapack.h"
#include "runtime/gpu.h"

namespace doppio::tools {
namespace {

std::string DescribeGpu() {
  namespace gpu = detail::gpu;
  try {
    gpu::Start();
    const gpu::Properties properties = gpu::GetProperties();
    const gpu::MemoryUsage memory = gpu::GetMemoryUsage();
    return fmt::format("{} (sm_{}{}), {} of {} MiB free", properties.name, properties.major,
                       properties.minor, memory.free >> 20, memory.total >> 20);
  } catch (const Error& error) {
    return fmt::format("none ({})", error.what());
  }
}

void Info() {
  using detail::Isa;
  const Isa isa = detail::ActiveIsa();
  const std::string cuda = detail::gpu::CudaVersion();
  const std::string core = detail::kernels::cpu::BlasCore();
  fmt::print("version: {}\n", Version());
  fmt::print("CUDA: {}\n", cuda.empty() ? "not built in" : cuda);
  fmt::print("GPU: {}\n", DescribeGpu());
  fmt::print("CPU instruction set: {}\n", detail::IsaName(isa));
  fmt::print("CPU threads: {}\n", NumThreads());
  fmt::print("BLAS: {}\n", detail::kernels::cpu::BlasConfig());
  fmt::print("BLAS core: {}\n", core);
  if (core == "Prescott" && detail::BestIsa() != Isa::kBaseline) {
    fmt::print(
        "OpenBLAS does not know this processor; for faster factorisations set "
        "OPENBLAS_CORETYPE={}\n",
        detail::BestIsa() == Isa::kAvx512 ? "SkylakeX" : "Haswell");
  }
}

}  // namespace

void AddInfo(CLI::App* app) {
  app->add_subcommand("info", "Show the version, the GPU, the CPU's instruction set and the BLAS")
      ->footer("Example:\n  doppio info")
      ->callback(Info);
}

}  // namespace doppio::tools
