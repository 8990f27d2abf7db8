#include "runtime/memory/block-cache.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "runtime/gpu.h"

namespace doppio::detail::block_cache {
namespace {

constexpr size_t kMaxSmallBytes = size_t{1} << 20;

/// Larger blocks are kept on the GPU alone. No other thread can claim them when memory runs out, so
/// all threads share one allowance.
constexpr size_t kMaxLargeBytes = size_t{32} << 20;
constexpr size_t kLargeAllowance = size_t{256} << 20;
std::atomic<size_t> large_bytes{0};

/// The oldest comes first. These have no destructors, so they outlast every Buffer.
thread_local std::array<Block, 32> kept;
thread_local size_t count = 0;
thread_local bool thread_is_ending = false;

struct ClearAtThreadEnd {
  ~ClearAtThreadEnd() {
    thread_is_ending = true;
    Clear();
  }
};

void* Remove(size_t index) {
  const Block block = kept[index];
  std::copy(kept.begin() + index + 1, kept.begin() + count--, kept.begin() + index);
  if (block.bytes > kMaxSmallBytes) large_bytes -= block.bytes;
  return block.data;
}

void ReleaseOldest() {
  const MemoryKind kind = kept[0].kind;
  Release(Remove(0), kind);
}

/// Whether the block may be kept. A large one is then counted.
bool EvictFor(const Block& block) {
  if (thread_is_ending || block.kind == MemoryKind::kPinned) return false;
  if (count == kept.size()) ReleaseOldest();
  if (block.bytes <= kMaxSmallBytes) return true;
  if (block.kind != MemoryKind::kGpu || block.bytes > kMaxLargeBytes || !gpu::keep_freed_memory) {
    return false;
  }
  while (large_bytes + block.bytes > kLargeAllowance) {
    if (count == 0) return false;
    ReleaseOldest();
  }
  large_bytes += block.bytes;
  return true;
}

}  // namespace

void* Take(size_t bytes, MemoryKind kind) {
  for (size_t i = count; i-- > 0;) {
    if (kept[i].bytes == bytes && kept[i].kind == kind) return Remove(i);
  }
  return nullptr;
}

void Give(const Block& block) noexcept {
  if (!EvictFor(block)) return Release(block.data, block.kind);
  thread_local const ClearAtThreadEnd kGuard;
  kept[count++] = block;
}

void Clear() noexcept {
  while (count > 0) ReleaseOldest();
}

}  // namespace doppio::detail::block_cache
