/// Fast transfers of large amounts of unpinned memory.
#pragma once

#include <vector>

#include "doppio/runtime/memory.h"
#include "runtime/gpu.h"

namespace doppio::detail {

/// Copies much ordinary host memory to or from the GPU. The driver stages that on one thread, at a
/// fraction of what the bus carries; here all threads work on one pinned buffer while another is on
/// its way. On the GPU the pieces lie end to end.
class BulkCopier {
 public:
  struct Piece {
    const void* data;
    size_t bytes;
  };

  BulkCopier();

  /// Queues the copy. The pieces have been read when it returns.
  void Upload(const std::vector<Piece>& pieces, void* to);
  /// Waits for the work that is queued, and fills the pieces.
  void Download(const void* from, const std::vector<Piece>& pieces);

 private:
  Buffer buffers_[2];
  gpu::Event copied_[2];
  int current_ = 0;
};

}  // namespace doppio::detail
