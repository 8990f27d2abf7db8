#include "doppio/runtime/block-cache.h"

#include <algorithm>
#include <array>

#include "doppio/runtime/memory.h"

namespace doppio::detail::block_cache {
namespace {

constexpr size_t kMaxBlockBytes = size_t{1} << 20;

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
  void* data = kept[index].data;
  std::copy(kept.begin() + index + 1, kept.begin() + count--, kept.begin() + index);
  return data;
}

void ReleaseOldest() {
  const bool on_gpu = kept[0].on_gpu;
  Release(Remove(0), on_gpu);
}

}  // namespace

void* Take(size_t bytes, bool on_gpu) {
  for (size_t i = count; i-- > 0;) {
    if (kept[i].bytes == bytes && kept[i].on_gpu == on_gpu) return Remove(i);
  }
  return nullptr;
}

void Give(const Block& block) noexcept {
  if (block.bytes > kMaxBlockBytes || thread_is_ending) return Release(block.data, block.on_gpu);
  thread_local const ClearAtThreadEnd kGuard;
  if (count == kept.size()) ReleaseOldest();
  kept[count++] = block;
}

void Clear() noexcept {
  while (count > 0) ReleaseOldest();
}

}  // namespace doppio::detail::block_cache
