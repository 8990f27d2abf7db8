#include "doppio/runtime/memory.h"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "doppio/base/check.h"
#include "doppio/runtime/block-cache.h"
#include "doppio/runtime/gpu.h"

namespace doppio::detail {

void* Allocate(size_t bytes, bool on_gpu) {
  constexpr size_t kCacheLine = 64;
  if (bytes == 0) return nullptr;
  if (on_gpu) return gpu::Allocate(bytes);
  void* data = nullptr;
  if (posix_memalign(&data, kCacheLine, bytes) != 0) {
    Fail<OutOfMemoryError>("out of host memory: asked for {} bytes, but {} are free", bytes,
                           sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE));
  }
  return data;
}

void Release(void* data, bool on_gpu) noexcept {
  if (!on_gpu) {
    std::free(data);
  } else if (data != nullptr) {
    gpu::Release(data);
  }
}

Buffer::Buffer(size_t bytes, bool on_gpu)
    : data_(block_cache::Take(bytes, on_gpu)), bytes_(bytes), on_gpu_(on_gpu) {
  if (data_ == nullptr) data_ = Allocate(bytes, on_gpu);
}

Buffer::~Buffer() {
  if (data_ != nullptr) block_cache::Give({data_, bytes_, on_gpu_});
}

void CopyBytes(Route route, Transfer transfer) {
  auto& [to, to_pitch, from, from_pitch, row_bytes, rows] = transfer;
  if (rows == 0 || row_bytes == 0 || to == from) return;
  if (to_pitch == row_bytes && from_pitch == row_bytes) row_bytes *= std::exchange(rows, 1);
  if (route != Route::kHostToHost) return gpu::Copy(route, transfer);
  for (size_t r = 0; r < rows; ++r) {
    std::memcpy(static_cast<char*>(to) + r * to_pitch,
                static_cast<const char*>(from) + r * from_pitch, row_bytes);
  }
}

void ZeroBytes(void* data, size_t bytes, bool on_gpu) {
  if (bytes == 0) return;
  if (on_gpu) return gpu::Zero(data, bytes);
  std::memset(data, 0, bytes);
}

}  // namespace doppio::detail
