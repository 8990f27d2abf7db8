#include "doppio/cudamatrix/cu-device.h"

#include <chrono>
#include <cstdio>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "doppio/base/random.h"
#include "doppio/cudamatrix/cu-matrix.h"
#include "kernels/gemm.h"
#include "runtime/gpu.h"
#include "runtime/recording.h"

namespace doppio {
namespace {

namespace gpu = detail::gpu;

std::string why_on_cpu;
std::mutex profile_mutex;
std::map<std::string, double> profile_seconds;

void StartWhenFree() {
  for (bool first = true;; first = false) {
    try {
      return gpu::Start();
    } catch (const gpu::BusyError& error) {
      if (first) detail::Log(fmt::format("waiting for a GPU ({})", error.what()));
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
  }
}

bool TryToSelect(std::optional<int> id) {
  try {
    gpu::Start(id);
  } catch (const Error& error) {
    why_on_cpu = error.what();
    detail::Log("using the CPU: " + why_on_cpu);
    return false;
  }
  detail::SetDeviceOnGpu(true);
  return true;
}

}  // namespace

CuDevice& CuDevice::Instantiate() {
  static CuDevice device;
  thread_local bool has_joined = false;
  if (device.Enabled() && !std::exchange(has_joined, true) &&
      (detail::HasJoinedKaldi() || !gpu::CallersDevice())) {
    gpu::CurrentDevice();
  }
  return device;
}

void CuDevice::SelectGpuId(const std::string& use_gpu) {
  DOPPIO_CHECK(use_gpu == "yes" || use_gpu == "no" || use_gpu == "optional" || use_gpu == "wait",
               "{} is not yes, no, optional or wait", detail::Quote(use_gpu));
  DOPPIO_CHECK(!Enabled(), "a GPU is selected already");
  if (use_gpu == "no") return;
  if (use_gpu == "optional") {
    TryToSelect(std::nullopt);
    return;
  }
  detail::WithLocation("a GPU was asked for, but none can be used",
                       [&] { use_gpu == "wait" ? StartWhenFree() : gpu::Start(); });
  detail::SetDeviceOnGpu(true);
}

bool CuDevice::SelectAndInitializeGpuIdWithExistingCudaContext(int id) {
  DOPPIO_CHECK(!Enabled(), "a GPU is selected already");
  return TryToSelect(id);
}

bool CuDevice::Enabled() const { return detail::OnGpu(detail::Device{}); }

bool CuDevice::IsComputeExclusive() const { return Enabled() && gpu::GetProperties().exclusive; }

void CuDevice::DeviceGetName(char* name, int32 length, int32 id) const {
  DOPPIO_CHECK(length > 0, "the buffer has the length {}", length);
  std::snprintf(name, length, "%s", gpu::GetProperties(id).name.c_str());
}

void CuDevice::SeedGpu() {
  detail::SeedFromRand();
  if (Enabled()) gpu::ReseedCurand();
}

void CuDevice::AllowMultithreading() {
  SynchronizeGpu();
  gpu::stream_per_thread = true;
}

bool CuDevice::SetDebugStrideMode(bool on) { return detail::SetDebugStrideMode(on); }

bool CuDevice::EnableTensorCores(bool on) { return detail::kernels::allow_fp16 = on; }

bool CuDevice::EnableTf32Compute(bool on) { return detail::kernels::allow_tf32 = on; }

bool CuDevice::EnablePlainFp32(bool on) { return detail::kernels::plain_fp32 = on; }

cublasContext* CuDevice::GetCublasHandle() { return Enabled() ? gpu::CublasHandle() : nullptr; }

curandGenerator_st* CuDevice::GetCurandHandle() {
  return Enabled() ? gpu::CurandHandle() : nullptr;
}

cusolverDnContext* CuDevice::GetCusolverDnHandle() {
  return Enabled() ? gpu::CusolverHandle() : nullptr;
}

cusparseContext* CuDevice::GetCusparseHandle() {
  return Enabled() ? gpu::CusparseHandle() : nullptr;
}

void* CuDevice::Malloc(size_t bytes) { return detail::Allocate(bytes, MemoryOf(detail::Device{})); }

void* CuDevice::MallocPitch(size_t row_bytes, size_t rows, size_t* pitch) {
  constexpr size_t kAlignment = 256;
  *pitch = detail::ArrayBytes(row_bytes / kAlignment + (row_bytes % kAlignment != 0 ? 1 : 0),
                              kAlignment);
  return Malloc(detail::ArrayBytes(rows, *pitch));
}

void CuDevice::Free(void* data) {
  if (data != nullptr) detail::Recording::NoteFreed(data, 1);  // Its size is not known.
  detail::Release(data, MemoryOf(detail::Device{}));
}

void CuDevice::CheckGpuHealth() {
  CheckMayWait(detail::Device{});
  constexpr MatrixIndexT kSize = 64;
  Matrix<float> factor(kSize, kSize, kUndefined);
  for (MatrixIndexT r = 0; r < kSize; ++r) {
    for (MatrixIndexT c = 0; c < kSize; ++c) factor(r, c) = static_cast<float>((r * c + r) % 7);
  }
  Matrix<float> expected(kSize, kSize);
  expected.AddMatMat(1, factor, kNoTrans, factor, kNoTrans, 0);
  const CuMatrix<float> on_device(factor);
  CuMatrix<float> product(kSize, kSize);
  product.AddMatMat(1, on_device, kNoTrans, on_device, kNoTrans, 0);
  DOPPIO_CHECK(expected.ApproxEqual(Matrix<float>(product), 0), "the GPU multiplies wrongly");
}

void CuDevice::AccuProfile(const char* name, const CuTimer& timer) {
  // The caller's own kernels may be on another stream than ours.
  if (GetVerboseLevel() >= 1 && detail::Recording::Current() == nullptr) SynchronizeGpu();
  const std::lock_guard lock(profile_mutex);
  profile_seconds[name] += timer.Elapsed();
}

void CuDevice::PrintProfile() const {
  if (GetVerboseLevel() < 1) return;
  const std::lock_guard lock(profile_mutex);
  for (const auto& [name, seconds] : profile_seconds) {
    detail::Log(fmt::format("{}: {:.6f} s", name, seconds));
  }
  PrintMemoryUsage();
}

void CuDevice::PrintMemoryUsage() const {
  if (!Enabled()) return;
  const gpu::MemoryUsage usage = gpu::GetMemoryUsage();
  detail::Log(fmt::format("GPU memory: {} bytes in use, {} in the pool, {} of {} free", usage.used,
                          usage.reserved, usage.free, usage.total));
}

void SynchronizeGpu() {
  CheckMayWait(detail::Device{});
  if (detail::OnGpu(detail::Device{})) gpu::WaitForAll();
}

detail::DeviceSettings detail::GetDeviceSettings() {
  static float unused_proportion = 0.5;
  return {&kernels::allow_fp16, &kernels::allow_tf32, &kernels::plain_fp32, &gpu::keep_freed_memory,
          &unused_proportion};
}

const std::string& detail::WhyOnCpu() { return why_on_cpu; }

int detail::TakeLastGpuError() { return OnGpu(Device{}) ? gpu::TakeLastError() : 0; }

}  // namespace doppio
