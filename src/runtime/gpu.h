/// The process's one GPU, with no CUDA types. All but Start and CudaVersion need a started GPU.
#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "doppio/base/error.h"
#include "doppio/runtime/handles.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail::gpu {

/// Every GPU is there, but held by another process or out of memory: waiting may help.
class BusyError : public Error {
 public:
  using Error::Error;
};

/// Starts the GPU with the given number, or else the first that works, and throws the reason if
/// it cannot. Does nothing once one is started.
void Start(std::optional<int> id = std::nullopt);

struct Properties {
  std::string name;
  int major;
  int minor;
  bool exclusive;
};

/// Of the given GPU, or else the started one.
Properties GetProperties(std::optional<int> id = std::nullopt);

struct MemoryUsage {
  size_t used;      ///< by live allocations of this library
  size_t reserved;  ///< by its pool, the used bytes included
  size_t free;
  size_t total;
};

MemoryUsage GetMemoryUsage();

/// The toolkit that the library was built with, such as "13.0"; empty in a CPU-only build.
std::string CudaVersion();

/// Whether the pool keeps freed memory. It is read once, at the first allocation.
inline bool keep_freed_memory = true;

void* Allocate(size_t bytes);
void Release(void* data) noexcept;
void Copy(Route route, const Transfer& transfer);
void Zero(void* data, size_t bytes);

/// Until this is set, all threads queue their work on one stream, so none has to wait before it
/// hands an object to another. After it, each has its own.
inline std::atomic<bool> stream_per_thread{false};

/// The calling thread's handles, each made at its first use.
cublasContext* CublasHandle();
curandGenerator_st* CurandHandle();
cusolverDnContext* CusolverHandle();
cusparseContext* CusparseHandle();

/// Each thread's generator takes a new seed when it is next asked for.
void ReseedCurand();

/// cudaGetLastError, of the CUDA runtime inside this library.
int TakeLastError();

/// Waits for the work of all threads.
void WaitForAll();

/// Queues a kernel that does nothing: the floor under the cost of any call.
void LaunchEmptyKernel();

}  // namespace doppio::detail::gpu
