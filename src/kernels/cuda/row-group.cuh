/// Reducing within a thread, across the threads along blockDim.x, and across blocks. The order is
/// fixed.
#pragma once

#include <cstring>

#include "kernels/cuda/packs.cuh"
#include "runtime/cuda/workspace.h"

namespace doppio::detail::kernels::cuda {

/// Merges the valid terms of one spot into `total`. It selects instead of branching, or the
/// compiler would delay the loads until they are known to be needed.
template <int N, class Reducer, class State, class Term, class... Packs>
DOPPIO_DEVICE void MergeSpot(State* total, const Term& term, Spot spot, const Packs&... packs) {
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const State merged = Reducer::Merge(*total, term(packs.at[i]...));
    *total = i < spot.valid ? merged : *total;
  }
}

template <class State>
DOPPIO_DEVICE State ShuffleXor(State state, int lane_mask) {
  constexpr int kWords = sizeof(State) / sizeof(uint32);
  uint32 words[kWords];
  memcpy(words, &state, sizeof(State));
#pragma unroll
  for (int i = 0; i < kWords; ++i) words[i] = __shfl_xor_sync(kAllLanes, words[i], lane_mask);
  memcpy(&state, words, sizeof(State));
  return state;
}

/// Merges each run of lanes, as long as the least power of two that is `count` or more.
template <class Reducer, class State>
DOPPIO_DEVICE State ReduceLanes(State state, uint32 count) {
#pragma unroll
  for (int mask = 1; mask < kWarp; mask *= 2) {
    if (mask < count) state = Reducer::Merge(state, ShuffleXor(state, mask));
  }
  return state;
}

/// Gives every thread of a row group the row group's total. All threads of the block must call it.
/// blockDim.x is a power of two up to a warp, or else whole warps with a blockDim.y of 1.
template <class Reducer, int kMaxWarps = kMaxRowGroup / kWarp, class State>
DOPPIO_DEVICE State ReduceRowGroup(State state) {
  state = ReduceLanes<Reducer>(state, blockDim.x);
  if (blockDim.x <= kWarp) return state;

  __shared__ State warp_totals[kMaxWarps];
  if (threadIdx.x % kWarp == 0) warp_totals[threadIdx.x / kWarp] = state;
  __syncthreads();
  const uint32 warp = threadIdx.x % kMaxWarps;
  state = warp < blockDim.x / kWarp ? warp_totals[warp] : Reducer::Identity();
  __syncthreads();
  return ReduceLanes<Reducer>(state, kMaxWarps);
}

/// A *row group*: the threads that share a row, if they lie within one block.
struct RowGroup {
  template <class Reducer, class State>
  static DOPPIO_DEVICE State Join(State whole) {
    return whole;
  }
};

/// A row's threads, if they are several adjacent blocks of kMaxRowGroup threads. All blocks of the
/// grid must run at once.
class BlockGroup {
 public:
  DOPPIO_DEVICE BlockGroup(gpu::Workspace* workspace, uint32 members)
      : workspace_(workspace), members_(members) {}

  DOPPIO_DEVICE uint32 Index() const { return blockIdx.x / members_; }
  DOPPIO_DEVICE uint32 Member() const { return blockIdx.x % members_; }

  /// Gives every thread the total of the blocks' parts.
  template <class Reducer, class State>
  DOPPIO_DEVICE State Join(State part) {
    constexpr int kMaxWarps = kMaxRowGroup / kWarp;
    __shared__ State warp_totals[kMaxWarps];
    __shared__ State total;
    // A block may post again while a slower one still reads, so the two sets alternate.
    gpu::Post* posts = workspace_->posts[++ticket_ % 2];
    if (threadIdx.x == 0) posts[blockIdx.x].Send(part, ticket_);
    const uint32 warps = (members_ + kWarp - 1) / kWarp;
    if (threadIdx.x / kWarp < warps) {
      State state = Reducer::Identity();
      const gpu::Post& post = posts[blockIdx.x - Member() + threadIdx.x];
      while (threadIdx.x < members_ && !post.Read(ticket_, &state)) {
      }
      state = ReduceLanes<Reducer>(state, Smaller<uint32>(members_, kWarp));
      if (threadIdx.x % kWarp == 0) warp_totals[threadIdx.x / kWarp] = state;
    }
    __syncthreads();
    if (threadIdx.x < kWarp) {
      const State state = threadIdx.x < warps ? warp_totals[threadIdx.x] : Reducer::Identity();
      const State merged = ReduceLanes<Reducer>(state, warps);
      if (threadIdx.x == 0) total = merged;
    }
    __syncthreads();
    return total;
  }

  /// The last block of the grid to leave clears the posts.
  DOPPIO_DEVICE void Leave() const {
    bool is_last = false;
    if (threadIdx.x == 0) {
      is_last = atomicInc(&workspace_->departures, gridDim.x - 1) == gridDim.x - 1;  // Wraps to 0.
    }
    if (__syncthreads_or(is_last) == 0) return;
    for (uint32 block = threadIdx.x; block < gridDim.x; block += kMaxRowGroup) {
      for (auto& posts : workspace_->posts) posts[block].Clear();
    }
  }

 private:
  gpu::Workspace* workspace_;
  uint32 members_;
  uint32 ticket_ = 0;
};

}  // namespace doppio::detail::kernels::cuda
