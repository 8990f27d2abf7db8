#include "doppio/runtime/cuda/context.h"

#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "doppio/base/check.h"
#include "doppio/runtime/cuda/library.h"
#include "doppio/runtime/gpu.h"
#include "doppio/runtime/room.h"

namespace doppio::detail::gpu {
namespace {

constexpr int kNone = -1;
std::atomic<int> started_id{kNone};
thread_local int thread_id = kNone;

const Library& Driver() {
  static const Library kLibrary("cuda", 1);
  return kLibrary;
}

int CountGpus() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    Fail("no NVIDIA driver is installed");
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    Fail("the NVIDIA driver supports CUDA {}.{}, but doppio was built with CUDA {}", driver / 1000,
         driver % 1000 / 10, CudaVersion());
  }
  if (status != cudaSuccess) Fail("{}", cudaGetErrorString(status));
  return count;
}

/// Makes the context, and proves that our kernels can run in it.
void Open(int id, size_t least_free_bytes) {
  const cudaError_t status = cudaSetDevice(id);
  if (status != cudaSuccess) {
    cudaGetLastError();
    const std::string message = fmt::format("GPU {}: {}", id, cudaGetErrorString(status));
    if (status == cudaErrorDevicesUnavailable || status == cudaErrorMemoryAllocation) {
      throw BusyError(message);
    }
    throw Error(message);
  }
  const Properties gpu = GetProperties(id);
  const std::string name = fmt::format("GPU {} ({}, sm_{}{})", id, gpu.name, gpu.major, gpu.minor);
  size_t free = 0;
  size_t total = 0;
  Check(cudaMemGetInfo(&free, &total), "measuring its memory");
  if (free < least_free_bytes) {
    Fail<BusyError>("{} has only {} of memory free", name,
                    DescribeBytes(static_cast<double>(free)));
  }
  try {
    LaunchEmptyKernel();
  } catch (const OutOfMemoryError& error) {
    Fail<BusyError>("{}: {}", name, error.what());
  } catch (const Error& error) {
    Fail(
        "{}: {}; doppio may have been built for other GPUs, and CUDAARCHS={}{} builds it for this "
        "one",
        name, error.what(), gpu.major, gpu.minor);
  }
}

int OpenFirstUsable(int count) {
  constexpr size_t kLeastFreeBytes = size_t{512} << 20;  // Enough for cuBLAS and a small job.
  for (int tried = 0;; ++tried) {
    try {
      const int id = (first_choice + tried) % std::max(count, 1);
      Open(id, kLeastFreeBytes);
      return id;
    } catch (const Error&) {
      if (tried + 1 >= count) throw;
    }
  }
}

}  // namespace

int GetAttribute(cudaDeviceAttr attribute, int id) {
  int value = 0;
  Check(cudaDeviceGetAttribute(&value, attribute, id), "reading its properties");
  return value;
}

void Start(std::optional<int> id) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (started_id != kNone) return;
  const int count = CountGpus();
  Cublas();  // Now, while the caller can still fall back to the CPU.
  if (id) Open(*id, 0);
  started_id = id ? *id : OpenFirstUsable(count);
}

Properties GetProperties(std::optional<int> id) {
  const int device = id ? *id : CurrentDevice();
  cudaDeviceProp properties{};
  Check(cudaGetDeviceProperties(&properties, device), "reading its properties");
  return {properties.name, properties.major, properties.minor,
          GetAttribute(cudaDevAttrComputeMode, device) == cudaComputeModeExclusiveProcess};
}

std::string Uuid() {
  cudaDeviceProp properties{};
  Check(cudaGetDeviceProperties(&properties, CurrentDevice()), "reading its properties");
  return {properties.uuid.bytes, sizeof(properties.uuid.bytes)};
}

std::string CudaVersion() {
  return fmt::format("{}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

void Check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Otherwise the caller's own CUDA code would meet it again.
  if (status == cudaErrorMemoryAllocation) {
    Fail<GpuFullError>("out of GPU memory while {}", action);
  }
  Fail("the GPU failed while {}: {}", action, cudaGetErrorString(status));
}

int CurrentDevice() {
  const int id = started_id.load(std::memory_order_acquire);
  if (thread_id != id) {
    Check(cudaSetDevice(id), "joining a thread to it");
    thread_id = id;
  }
  return id;
}

// Contexts, since going back with cudaSetDevice would start GPU 0 for a thread that had none.
DeviceScope::DeviceScope() {
  Driver().Check(DOPPIO_FROM(Driver(), cuCtxGetCurrent)(&before_), "joining a thread to it");
  thread_id = kNone;
  CurrentDevice();
}

DeviceScope::~DeviceScope() {
  if (before_ != nullptr) DOPPIO_FROM(Driver(), cuCtxSetCurrent)(before_);
}

int TakeLastError() { return cudaGetLastError(); }

}  // namespace doppio::detail::gpu
