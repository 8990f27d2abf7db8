/// A cache of freed memory for each thread.
#pragma once

#include <cstddef>

#include "doppio/runtime/memory.h"

namespace doppio::detail {

/// An allocation.
struct Block {
  void* data = nullptr;
  size_t bytes = 0;
  MemoryKind kind = MemoryKind::kHost;
};

/// Each thread keeps the last few blocks that it let go, since a loop asks for the same temporaries
/// again: the GPU's pool takes microseconds for each, and the host's heap gives pages back to the
/// system. A thread's GPU work runs in order, so it may reuse a block at once.
namespace block_cache {

/// A kept block of exactly that size and kind, or null.
void* Take(size_t bytes, MemoryKind kind);

/// Keeps the block or releases it.
void Give(const Block& block) noexcept;

/// Releases all that the calling thread keeps.
void Clear() noexcept;

}  // namespace block_cache
}  // namespace doppio::detail
