#pragma once

#include <cstddef>
#include <string>

#include "doppio/base/error.h"
#include "doppio/base/timer.h"
#include "doppio/base/types.h"

namespace doppio {

class CuTimer : public Timer {};

/// Chooses where the Cu classes live and compute. A process has one GPU, and any thread may use it
/// with no set-up. Cu objects made before the GPU is selected can only be destroyed after.
class CuDevice {
 public:
  static CuDevice& Instantiate();

  CuDevice(const CuDevice&) = delete;
  CuDevice& operator=(const CuDevice&) = delete;

  /// "no" stays on the host. "yes" takes the first GPU that works, or throws the reason. "optional"
  /// logs the reason instead. "wait" tries again while all GPUs are busy. Throws if a GPU is
  /// selected already.
  void SelectGpuId(const std::string& use_gpu);

  /// Takes the GPU with that number. If that fails, logs the reason and returns false.
  bool SelectAndInitializeGpuIdWithExistingCudaContext(int id);

  bool Enabled() const;
  bool DoublePrecisionSupported() const { return true; }
  bool IsComputeExclusive() const;
  void DeviceGetName(char* name, int32 length, int32 id) const;

  /// Seeds the random fills from rand(), so that srand() makes a run repeatable.
  void SeedGpu();

  /// Never needed; Kaldi's programs call it.
  void AllowMultithreading() {}

  /// While on, default strides vary, to expose code that assumes one. Returns the old setting.
  bool SetDebugStrideMode(bool on);

  /// Let float products on the GPU round their factors to FP16, or TF32. Both start off, and both
  /// return the new setting.
  static bool EnableTensorCores(bool on = true);
  static bool EnableTf32Compute(bool on = true);

  /// Memory from the pool that the Cu classes use.
  void* Malloc(size_t bytes);
  void* MallocPitch(size_t row_bytes, size_t rows, size_t* pitch);
  void Free(void* data);

  /// Throws if a small product differs from the host's.
  void CheckGpuHealth();

  /// Adds the timer's reading to a named total. From verbose level 1, PrintProfile logs the totals.
  void AccuProfile(const char* name, const CuTimer& timer);
  void PrintProfile() const;
  void PrintMemoryUsage() const;

 private:
  CuDevice() = default;
  ~CuDevice() = default;
};

/// Puts the GPU work that any thread has queued before all that is queued later. Call it before
/// handing a Cu object to another thread.
void SynchronizeGpu();

}  // namespace doppio
