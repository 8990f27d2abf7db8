#include "runtime/cuda/context.h"

#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/check.h"
#include "runtime/cuda/library.h"
#include "runtime/gpu.h"
#include "runtime/memory/free-memory.h"

namespace doppio::detail::gpu {
namespace {

constexpr int kNone = -1;
std::atomic<int> started_id{kNone};
std::atomic<CUcontext> started_context{nullptr};

/// Null if the calling thread has none.
CUcontext CurrentContext() {
  CUcontext context = nullptr;
  DOPPIO_FROM(Driver(), cuCtxGetCurrent)(&context);
  return context;
}

/// 0 if there is no driver.
int DriverVersion() {
  int version = 0;
  return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

/// While it lives the thread may allocate, though another thread is capturing a graph.
class BesideCaptures {
 public:
  BesideCaptures() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;
  ~BesideCaptures() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

int CountGpus() {
  const int driver = DriverVersion();
  if (driver == 0) Fail("no NVIDIA driver is installed");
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
  if (GetAttribute(cudaDevAttrMemoryPoolsSupported, id) == 0) {
    Fail("{} does not support CUDA's memory pools; on a virtual GPU, enable unified memory", name);
  }
  const BesideCaptures beside_captures;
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
  const int first = CallersDevice().value_or(first_choice);
  for (int tried = 0;; ++tried) {
    try {
      const int id = (first + tried) % std::max(count, 1);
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

int GetAttribute(cudaDeviceAttr attribute) { return GetAttribute(attribute, CurrentDevice()); }

void Start(std::optional<int> id) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (started_id != kNone) return;
  const int count = CountGpus();
  Cublas();  // Now, while the caller can still fall back to the CPU.
  if (id) Open(*id, 0);
  const int opened = id ? *id : OpenFirstUsable(count);
  started_context = CurrentContext();
  started_id = opened;
}

std::optional<int> CallersDevice() {
  // cudaGetDevice would say 0 for a thread that has chosen none.
  if (DriverVersion() == 0 || CurrentContext() == nullptr) return std::nullopt;
  int id = 0;
  return cudaGetDevice(&id) == cudaSuccess ? std::optional(id) : std::nullopt;
}

Properties GetProperties(std::optional<int> id) {
  const int device = id.value_or(started_id);
  cudaDeviceProp properties{};
  Check(cudaGetDeviceProperties(&properties, device), "reading its properties");
  return {properties.name, properties.major, properties.minor,
          GetAttribute(cudaDevAttrComputeMode, device) == cudaComputeModeExclusiveProcess,
          fmt::format("{:04x}:{:02x}:{:02x}", properties.pciDomainID, properties.pciBusID,
                      properties.pciDeviceID)};
}

std::string Uuid() {
  cudaDeviceProp properties{};
  Check(cudaGetDeviceProperties(&properties, started_id), "reading its properties");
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
  if (id != kNone && CurrentContext() != started_context) {
    Check(cudaSetDevice(id), "joining a thread to it");
  }
  return id;
}

// Contexts, since going back with cudaSetDevice would start GPU 0 for a thread that had none.
DeviceScope::DeviceScope() {
  CUcontext context = CurrentContext();
  if (context == started_context) return;
  CurrentDevice();
  before_ = context;
}

DeviceScope::~DeviceScope() {
  if (before_ != nullptr) DOPPIO_FROM(Driver(), cuCtxSetCurrent)(before_);
}

int TakeLastError() { return cudaGetLastError(); }

}  // namespace doppio::detail::gpu
