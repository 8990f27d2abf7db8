/// Allocating and copying memory on the host and the device. The matrix classes' inline code calls
/// it.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include "doppio/runtime/space.h"

namespace doppio::detail {

enum class MemoryKind {
  kHost,
  kStandIn,  ///< host memory that serves as the device's
  kGpu,
  kPinned,  ///< host memory that the GPU can copy while the host goes on
};

constexpr bool IsOfDevice(MemoryKind kind) {
  return kind == MemoryKind::kGpu || kind == MemoryKind::kStandIn;
}

constexpr MemoryKind MemoryOf(Host /*space*/) { return MemoryKind::kHost; }
inline MemoryKind MemoryOf(Device space) {
  return OnGpu(space) ? MemoryKind::kGpu : MemoryKind::kStandIn;
}

/// Uninitialised memory, aligned to 64 bytes or more; null for no bytes. Throws OutOfMemoryError.
DOPPIO_API void* Allocate(size_t bytes, MemoryKind kind);
DOPPIO_API void Release(void* data, MemoryKind kind) noexcept;

/// count * size, or the largest size_t if that overflows, so that Allocate refuses it.
inline size_t ArrayBytes(size_t count, size_t size) {
  size_t bytes = 0;
  return __builtin_mul_overflow(count, size, &bytes) ? ~size_t{0} : bytes;
}

/// Owns one such allocation, which is cheap to make again and again. Device memory that is taken or
/// let go while the thread records lasts as long as the recording.
class DOPPIO_API Buffer {
 public:
  Buffer() = default;
  Buffer(size_t bytes, MemoryKind kind);
  template <class Space>
  Buffer(size_t bytes, Space space) : Buffer(bytes, MemoryOf(space)) {}
  Buffer(Buffer&& other) noexcept { Swap(&other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).Swap(this);
    return *this;
  }
  ~Buffer();

  void Swap(Buffer* other) noexcept {
    std::swap(data_, other->data_);
    std::swap(bytes_, other->bytes_);
    std::swap(kind_, other->kind_);
    lender_.swap(other->lender_);
  }

  template <class T>
  T* As() const {
    return static_cast<T*>(IsOfDevice(kind_) ? Accessed(Device{}, data_) : data_);
  }

 private:
  void* data_ = nullptr;
  size_t bytes_ = 0;
  MemoryKind kind_ = MemoryKind::kHost;
  std::shared_ptr<const Buffer> lender_;  ///< the real owner, if a recording shares the memory
};

struct DOPPIO_API Route {
  bool from_device;
  bool to_device;
  Device device;
};

template <class From, class To>
constexpr Route RouteBetween(From from, To to) {
  constexpr bool kToDevice = std::is_same_v<To, Device>;
  if constexpr (std::is_same_v<From, Device>) {
    return {true, kToDevice, from};
  } else if constexpr (kToDevice) {
    return {false, true, to};
  } else {
    return {false, false, Device{}};
  }
}

/// Rows of bytes whose starts lie a pitch apart.
struct DOPPIO_API Transfer {
  void* to;
  size_t to_pitch;
  const void* from;
  size_t from_pitch;
  size_t row_bytes;
  size_t rows;
};

/// Copies in program order. Host memory may be read or freed as soon as the call returns, so a
/// recording keeps the source's present values. A source on the host may also be on the GPU.
DOPPIO_API void CopyBytes(Route route, Transfer transfer);

inline void CopyBytes(Route route, void* to, const void* from, size_t bytes) {
  CopyBytes(route, {to, bytes, from, bytes, bytes, 1});
}

/// Queues a copy between any two addresses, in order with the device's work, and does not wait for
/// it. A recording keeps the addresses.
DOPPIO_API void QueueCopy(Device space, Transfer transfer);

DOPPIO_API void ZeroBytes(void* data, size_t bytes, Host space);
DOPPIO_API void ZeroBytes(void* data, size_t bytes, Device space);

}  // namespace doppio::detail
