#pragma once

#include <cstddef>
#include <utility>

namespace doppio::detail {

/// Uninitialised memory, aligned to 64 bytes or more; null for no bytes. Throws OutOfMemoryError.
void* Allocate(size_t bytes, bool on_gpu);
void Release(void* data, bool on_gpu) noexcept;

/// count * size, or the largest size_t if that overflows, so that Allocate refuses it.
inline size_t ArrayBytes(size_t count, size_t size) {
  size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? ~size_t{0} : bytes;
}

/// Owns one such allocation. A small one is cheap to make again and again.
class Buffer {
 public:
  Buffer() = default;
  Buffer(size_t bytes, bool on_gpu);
  Buffer(Buffer&& other) noexcept { Swap(&other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).Swap(this);
    return *this;
  }
  ~Buffer();

  void Swap(Buffer* other) noexcept {
    std::swap(data_, other->data_);
    std::swap(bytes_, other->bytes_);
    std::swap(on_gpu_, other->on_gpu_);
  }

  template <class T>
  T* As() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_ = nullptr;
  size_t bytes_ = 0;
  bool on_gpu_ = false;
};

enum class Route { kHostToHost, kHostToGpu, kGpuToHost, kGpuToGpu };

constexpr Route RouteBetween(bool from_gpu, bool to_gpu) {
  if (from_gpu) return to_gpu ? Route::kGpuToGpu : Route::kGpuToHost;
  return to_gpu ? Route::kHostToGpu : Route::kHostToHost;
}

/// Rows of bytes whose starts lie a pitch apart.
struct Transfer {
  void* to;
  size_t to_pitch;
  const void* from;
  size_t from_pitch;
  size_t row_bytes;
  size_t rows;
};

/// Copies in program order. Host memory may be read or freed as soon as the call returns. The
/// source of kHostToGpu may also be on the GPU.
void CopyBytes(Route route, Transfer transfer);

inline void CopyBytes(Route route, void* to, const void* from, size_t bytes) {
  CopyBytes(route, {to, bytes, from, bytes, bytes, 1});
}

void ZeroBytes(void* data, size_t bytes, bool on_gpu);

}  // namespace doppio::detail
