/// Host arrays that grow without being copied.
#pragma once

#include "doppio/base/types.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail {

/// Host memory of its own mapping, which the system can enlarge without copying it.
class Mapping {
 public:
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  /// Keeps the contents, though they may move. Throws OutOfMemoryError.
  void Reserve(size_t bytes);
  void* Data() const { return data_; }

 private:
  void* data_ = nullptr;
  size_t bytes_ = 0;
};

/// For a result whose size is not known beforehand. New elements are uninitialised.
template <class T>
class GrowingArray {
 public:
  void Resize(int64 size) {
    mapping_.Reserve(ArrayBytes(size, sizeof(T)));
    size_ = size;
  }

  T* Data() const { return static_cast<T*>(mapping_.Data()); }
  int64 Size() const { return size_; }

 private:
  Mapping mapping_;
  int64 size_ = 0;
};

}  // namespace doppio::detail
