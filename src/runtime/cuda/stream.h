/// Where the calling thread queues its work.
#pragma once

#include <mutex>
#include <shared_mutex>

#include "runtime/cuda/context.h"

namespace doppio::detail::gpu {

/// CUDA breaks off every capture in the process when any thread waits for the whole GPU, so such a
/// wait holds this lock.
std::unique_lock<std::shared_mutex> BetweenCaptures();

/// While it lives, what the thread records goes to a stream that CUDA captures.
class CaptureScope {
 public:
  CaptureScope();
  CaptureScope(const CaptureScope&) = delete;
  CaptureScope& operator=(const CaptureScope&) = delete;
  ~CaptureScope();

  /// Comes before End, for a capture that is to be kept.
  static void JoinBranches();

  /// The caller destroys the graph.
  cudaGraph_t End();
};

}  // namespace doppio::detail::gpu
