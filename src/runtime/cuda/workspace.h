/// Memory that kernels talk through, with no allocation or copy to queue.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail::gpu {

/// For the blocks of one kernel. A thread's kernels run in order, so one serves them all; a
/// recording has its own.
struct Workspace {
  static constexpr int32 kMaxBlocks = 2048;
  static constexpr int32 kPostBytes = 16;

  /// On the GPU.
  static Workspace* Current();

  alignas(kPostBytes) char posts[2][kMaxBlocks][kPostBytes];  ///< a value from each block
  uint32 gates[kMaxBlocks];  ///< barriers; all but the top bit are 0 between kernels
  uint32 arrivals;           ///< counts the blocks that are done, and is 0 between kernels
};

/// Host memory through which a kernel returns up to 8 bytes. Each word holds half of them and the
/// ticket, so the host knows a complete answer by sight, sooner than CUDA would report it.
struct Mailbox {
  static constexpr int kWords = 2;

  /// The calling thread's, with a new ticket.
  static Mailbox Open();

  /// Waits for the kernel's answer.
  uint64 Receive() const;

  DOPPIO_HD void Send(uint64 value) const {
    for (int i = 0; i < kWords; ++i) words[i] = (value >> (32 * i)) << 32 | ticket;
  }

  volatile uint64* words = nullptr;
  uint32 ticket = 0;
};

}  // namespace doppio::detail::gpu
