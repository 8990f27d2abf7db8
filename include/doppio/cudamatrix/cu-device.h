/// Selecting the GPU, and the settings and handles that go with it.
#pragma once

#include <cstddef>
#include <string>

#include "doppio/base/error.h"
#include "doppio/base/options-itf.h"
#include "doppio/base/timer.h"
#include "doppio/base/types.h"
#include "doppio/runtime/handles.h"

namespace doppio {

namespace detail {

/// The variables behind the options of the GPU.
struct DOPPIO_API DeviceSettings {
  bool* allow_fp16;
  bool* allow_tf32;
  bool* plain_fp32;
  bool* keep_freed_memory;
  float* memory_proportion;
};
DOPPIO_API DeviceSettings GetDeviceSettings();

}  // namespace detail

class DOPPIO_API CuTimer : public Timer {};

/// Chooses where the Cu classes live and compute. A process has one GPU, and any thread may use it
/// with no set-up. Cu objects made before the GPU is selected can only be destroyed after.
class DOPPIO_API CuDevice {
 public:
  /// Once a GPU is selected, this makes it the current one of a thread that has none, for the
  /// thread's own CUDA code. In a Kaldi program it replaces another too, as Kaldi's call does.
  static CuDevice& Instantiate();

  CuDevice(const CuDevice&) = delete;
  CuDevice& operator=(const CuDevice&) = delete;

  /// "no" stays on the host. "yes" takes the first GPU that works, starting with any that the
  /// thread has chosen by cudaSetDevice, or throws the reason. "optional" logs the reason instead.
  /// "wait" tries again while all GPUs are busy. Throws if a GPU is selected already.
  void SelectGpuId(const std::string& use_gpu);

  /// Takes the GPU with that number. If that fails, logs the reason and returns false.
  bool SelectAndInitializeGpuIdWithExistingCudaContext(int id);

  bool Enabled() const;
  bool DoublePrecisionSupported() const { return true; }
  bool IsComputeExclusive() const;
  void DeviceGetName(char* name, int32 length, int32 id) const;

  /// Seeds the random fills from rand(), so that srand() makes a run repeatable.
  void SeedGpu();

  /// Threads work without this call. It gives each thread a stream of its own, so that their work
  /// can overlap; from then on, call SynchronizeGpu before handing a Cu object to a running thread.
  void AllowMultithreading();

  /// While on, default strides vary, to expose code that assumes one. Returns the old setting.
  bool SetDebugStrideMode(bool on);

  /// Let float products on the GPU round their factors to FP16, or TF32. Both start off, and both
  /// return the new setting.
  static bool EnableTensorCores(bool on = true);
  static bool EnableTf32Compute(bool on = true);

  /// Has float products on a Hopper GPU use plain FP32 arithmetic, as on other GPUs, in place of
  /// the faster split product. It starts off, unless DOPPIO_PLAIN_FP32 is 1. Returns the new
  /// setting.
  static bool EnablePlainFp32(bool on = true);

  /// Registers the three switches above as the options cuda-use-tensor-cores,
  /// cuda-use-tf32-compute and cuda-plain-fp32. `options` is an OptionsItf: doppio's, or Kaldi's
  /// own.
  template <class Options>
  static void RegisterDeviceOptions(Options* options) {
    const auto settings = detail::GetDeviceSettings();
    options->Register("cuda-use-tensor-cores", settings.allow_fp16,
                      "Let float products on the GPU round their factors to FP16");
    options->Register("cuda-use-tf32-compute", settings.allow_tf32,
                      "Let float products on the GPU round their factors to TF32");
    options->Register("cuda-plain-fp32", settings.plain_fp32,
                      "Do float products on the GPU in plain FP32, not split into halves");
  }

  /// The calling thread's handles for NVIDIA's libraries, on its stream. Null without a GPU.
  cublasContext* GetCublasHandle();
  curandGenerator_st* GetCurandHandle();
  cusolverDnContext* GetCusolverDnHandle();
  cusparseContext* GetCusparseHandle();

  /// Memory from the pool that the Cu classes use.
  void* Malloc(size_t bytes);
  void* MallocPitch(size_t row_bytes, size_t rows, size_t* pitch);
  void Free(void* data);

  /// Throws if a small product differs from the host's.
  void CheckGpuHealth();

  /// Adds the timer's reading to a named total. From verbose level 1, it first waits for the GPU,
  /// and PrintProfile logs the totals.
  void AccuProfile(const char* name, const CuTimer& timer);
  void PrintProfile() const;
  void PrintMemoryUsage() const;

 private:
  CuDevice() = default;
  ~CuDevice() = default;
};

/// Puts the GPU work that any thread has queued before all that is queued later.
DOPPIO_API void SynchronizeGpu();

/// Registers the option cuda-cache-memory. cuda-memory-proportion is accepted, but nothing is
/// reserved up front.
template <class Options>
void RegisterCuAllocatorOptions(Options* options) {
  const auto settings = detail::GetDeviceSettings();
  options->Register("cuda-cache-memory", settings.keep_freed_memory,
                    "Keep freed GPU memory for later allocations");
  options->Register("cuda-memory-proportion", settings.memory_proportion,
                    "Has no effect: GPU memory is taken on demand");
}

inline cublasContext* GetCublasHandle() { return CuDevice::Instantiate().GetCublasHandle(); }
inline curandGenerator_st* GetCurandHandle() { return CuDevice::Instantiate().GetCurandHandle(); }
inline cusolverDnContext* GetCusolverDnHandle() {
  return CuDevice::Instantiate().GetCusolverDnHandle();
}
inline cusparseContext* GetCusparseHandle() { return CuDevice::Instantiate().GetCusparseHandle(); }

namespace detail {

/// cudaGetLastError, of the CUDA runtime inside the library; 0 without a GPU.
DOPPIO_API int TakeLastGpuError();

/// Why the process is on the CPU though it tried for a GPU; empty if that has not happened.
DOPPIO_API const std::string& WhyOnCpu();

}  // namespace detail
}  // namespace doppio
