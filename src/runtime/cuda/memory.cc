// The memory half of runtime/gpu.h.

#include <cstdint>
#include <limits>

#include "base/check.h"
#include "doppio/base/types.h"
#include "runtime/cuda/stream.h"
#include "runtime/gpu.h"
#include "runtime/memory/block-cache.h"
#include "runtime/memory/free-memory.h"

namespace doppio::detail::gpu {
namespace {

/// While one lives, Allocate gives up at once if the pool cannot grow.
struct Dispensable {
  Dispensable() { active = true; }
  ~Dispensable() { active = false; }
  static inline thread_local bool active = false;
};

/// Stream-ordered; it grows on demand and keeps what it has.
cudaMemPool_t Pool() {
  static auto* const kPool = [] {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = CurrentDevice();
    cudaMemPool_t pool = nullptr;
    Check(cudaMemPoolCreate(&pool, &properties), "making a memory pool");
    uint64 keep = keep_freed_memory ? std::numeric_limits<uint64>::max() : 0;
    Check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep),
          "making a memory pool");
    return pool;
  }();
  return kPool;
}

size_t PoolBytes(cudaMemPoolAttr attribute) {
  uint64 bytes = 0;
  Check(cudaMemPoolGetAttribute(Pool(), attribute, &bytes), "measuring its memory");
  return bytes;
}

/// Before it refuses a request, the pool takes all the free memory, which other programs then lack
/// for about a second. So a large request is checked first, unless the GPU shares the host's
/// memory, of which more can be had than is reported free.
bool MayFit(size_t bytes) {
  constexpr size_t kWorthChecking = size_t{1} << 30;
  if (bytes < kWorthChecking || GetAttribute(cudaDevAttrIntegrated) != 0) return true;
  const size_t needed = PoolBytes(cudaMemPoolAttrUsedMemCurrent) + bytes,
               reserved = PoolBytes(cudaMemPoolAttrReservedMemCurrent);
  return needed <= reserved || needed - reserved <= GetMemoryUsage().free;
}

/// Null if the GPU has too little free memory.
void* TryAllocate(size_t bytes) {
  if (!MayFit(bytes)) return nullptr;
  void* data = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&data, bytes, Pool(), Stream());
  if (status != cudaErrorMemoryAllocation) {
    Check(status, "allocating memory");
    return data;
  }
  cudaGetLastError();
  return nullptr;
}

/// Gives the driver all that the pool holds unused, frees still in flight included.
void TrimPool() {
  block_cache::Clear();
  WaitForAll();
  Check(cudaMemPoolTrimTo(Pool(), 0), "trimming its memory pool");
}

}  // namespace

MemoryUsage GetMemoryUsage() {
  const DeviceScope scope;
  MemoryUsage usage{PoolBytes(cudaMemPoolAttrUsedMemCurrent),
                    PoolBytes(cudaMemPoolAttrReservedMemCurrent), 0, 0};
  Check(cudaMemGetInfo(&usage.free, &usage.total), "measuring its memory");
  return usage;
}

void* Allocate(size_t bytes) {
  const DeviceScope scope;
  constexpr size_t kBeyondAnyGpu = size_t{1} << 46;
  if (bytes < kBeyondAnyGpu) {
    // Kernels read whole 16-byte words.
    const auto padded = static_cast<size_t>(RoundUp(static_cast<int64>(bytes), 16));
    if (void* data = TryAllocate(padded)) return data;
    if (Dispensable::active) throw GpuFullError("out of GPU memory");
    TrimPool();
    if (void* data = TryAllocate(padded)) return data;
    TrimPool();
  }
  const MemoryUsage usage = GetMemoryUsage();
  Fail<GpuFullError>(
      "out of GPU memory: asked for {} bytes, but {} of {} are free (doppio is using {})", bytes,
      usage.free, usage.total, usage.used);
}

std::optional<Buffer> TryToTake(size_t bytes) {
  const Dispensable dispensable;
  try {
    return Buffer(bytes, MemoryKind::kGpu);
  } catch (const GpuFullError&) {
    return std::nullopt;
  }
}

void Release(void* data) noexcept {
  try {
    const DeviceScope scope;
    Check(cudaFreeAsync(data, Stream()), "freeing memory");
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The process is exiting, or the GPU has a fault that the next call will report.
  }
}

void* AllocatePinned(size_t bytes) {
  const DeviceScope scope;
  void* data = nullptr;
  const cudaError_t status = cudaHostAlloc(&data, bytes, cudaHostAllocMapped);
  if (status == cudaSuccess) return data;
  cudaGetLastError();
  Fail<OutOfMemoryError>("cannot pin {} bytes of host memory: {}", bytes,
                         cudaGetErrorString(status));
}

void ReleasePinned(void* data) noexcept { cudaFreeHost(data); }

bool IsReadLater(const void* source) {
  cudaPointerAttributes attributes{};
  Check(cudaPointerGetAttributes(&attributes, source), "copying");
  return attributes.type == cudaMemoryTypeHost || attributes.type == cudaMemoryTypeManaged;
}

void Copy(const Transfer& transfer) {
  const DeviceScope scope;
  const auto& [to, to_pitch, from, from_pitch, row_bytes, rows] = transfer;
  Check(rows == 1 ? cudaMemcpyAsync(to, from, row_bytes, cudaMemcpyDefault, Stream())
                  : cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, row_bytes, rows,
                                      cudaMemcpyDefault, Stream()),
        "copying");
  AfterQueuing("copying");
}

void Zero(void* data, size_t bytes) {
  const DeviceScope scope;
  Check(cudaMemsetAsync(data, 0, bytes, Stream()), "clearing memory");
  AfterQueuing("clearing memory");
}

}  // namespace doppio::detail::gpu
