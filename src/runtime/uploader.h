#pragma once

#include <vector>

#include "doppio/runtime/gpu.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail {

/// Copies much ordinary host memory to the GPU. The driver stages that on one thread, at a fraction
/// of what the bus carries; here all threads fill one pinned buffer while another is on its way.
class Uploader {
 public:
  struct Piece {
    const void* data;
    size_t bytes;
  };

  Uploader();

  /// Queues a copy of the pieces, end to end. They have been read when it returns.
  void Upload(const std::vector<Piece>& pieces, void* to);

 private:
  static constexpr size_t kBufferBytes = size_t{2} << 20;
  static constexpr size_t kTaskBytes = size_t{128} << 10;

  Buffer buffers_[2];
  gpu::Event sent_[2];
  int turn_ = 0;
};

}  // namespace doppio::detail
