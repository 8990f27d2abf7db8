/// Reducing within a thread, across the threads along blockDim.x, and across blocks. The order is
/// fixed.
#pragma once

#include <cstring>

#include "doppio/kernels/cuda/packs.cuh"
#include "doppio/runtime/cuda/workspace.h"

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

/// The state with each of its 32-bit words replaced by change(word).
template <class State, class Change>
DOPPIO_DEVICE State ForEachWord(State state, Change change) {
  constexpr int kWords = sizeof(State) / sizeof(uint32);
  uint32 words[kWords];
  memcpy(words, &state, sizeof(State));
#pragma unroll
  for (int i = 0; i < kWords; ++i) words[i] = change(words[i]);
  memcpy(&state, words, sizeof(State));
  return state;
}

template <class State>
DOPPIO_DEVICE State ShuffleXor(State state, int lane_mask, uint32 lanes = kAllLanes) {
  return ForEachWord(state, [&](uint32 word) { return __shfl_xor_sync(lanes, word, lane_mask); });
}

/// Merges each run of lanes, as long as the least power of two that is `count` or more.
template <class Reducer, class State>
DOPPIO_DEVICE State ReduceLanes(State state, uint32 count, uint32 lanes = kAllLanes) {
#pragma unroll
  for (int mask = 1; mask < kWarp; mask *= 2) {
    if (mask < count) state = Reducer::Merge(state, ShuffleXor(state, mask, lanes));
  }
  return state;
}

/// Gives every thread of a row group the row group's total. All threads of the block must call it,
/// or for a row group within a warp, those in `lanes`. blockDim.x is a power of two up to a warp,
/// or else whole warps with a blockDim.y of 1.
template <class Reducer, int kMaxWarps = kMaxRowGroup / kWarp, class State>
DOPPIO_DEVICE State ReduceRowGroup(State state, uint32 lanes = kAllLanes) {
  state = ReduceLanes<Reducer>(state, blockDim.x, lanes);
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
template <bool kMayDiverge>
struct RowGroup {
  /// Returns shuffle(lanes), with those that must take part. The whole warp is far quicker than
  /// several masks, and serves whenever all of it is here.
  template <class Shuffle>
  static DOPPIO_DEVICE auto WithLanes(Shuffle shuffle) {
    if (!kMayDiverge || blockDim.x >= kWarp || __activemask() == kAllLanes)
      return shuffle(kAllLanes);
    return shuffle(((1U << blockDim.x) - 1) << (threadIdx.y * blockDim.x % kWarp));
  }

  template <class Reducer, class State>
  static DOPPIO_DEVICE State Join(State whole) {
    return whole;
  }
};

/// Whether a reducer has MergeInSteps(own state, reduce), which gives the total of all threads'
/// states by calls of reduce(simpler reducer, value). That suits one whose Merge is slow.
template <class Reducer, class = void>
inline constexpr bool kMergesInSteps = false;
template <class Reducer>
inline constexpr bool kMergesInSteps<Reducer, std::enable_if_t<Reducer::kMergesInSteps>> = true;

/// A row's threads, if they are several adjacent blocks of kMaxRowGroup threads. All blocks of the
/// grid must run at once.
class BlockGroup {
 public:
  DOPPIO_DEVICE BlockGroup(gpu::Workspace* workspace, uint32 members)
      : workspace_(workspace), members_(members) {}

  DOPPIO_DEVICE uint32 Index() const { return blockIdx.x / members_; }
  DOPPIO_DEVICE uint32 Member() const { return blockIdx.x % members_; }

  /// Gives every thread the total of the blocks' parts. It calls meanwhile() once it has sent its
  /// own, and before it waits.
  template <class Reducer, class State, class Meanwhile>
  DOPPIO_DEVICE State Join(State part, Meanwhile meanwhile) {
    // A block may post again while a slower one still reads, so the two sets alternate.
    gpu::Post* posts = workspace_->posts[++ticket_ % 2];
    if (threadIdx.x == 0) posts[blockIdx.x].Send(part, ticket_);
    meanwhile();
    State state = Reducer::Identity();
    while (threadIdx.x < members_ &&
           !posts[blockIdx.x - Member() + threadIdx.x].Read(ticket_, &state)) {
    }
    const auto reduce = [&](auto reducer, auto value) {
      return MergeMembers<decltype(reducer)>(value);
    };
    if constexpr (kMergesInSteps<Reducer>) {
      return Reducer::MergeInSteps(state, reduce);
    } else {
      return reduce(Reducer{}, state);
    }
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
  /// Gives every thread the total of the first threads' states, of which each has a member's.
  template <class Reducer, class State>
  DOPPIO_DEVICE State MergeMembers(State state) const {
    __shared__ State warp_totals[kMaxRowGroup / kWarp];
    __shared__ State total;
    const uint32 warps = (members_ + kWarp - 1) / kWarp;
    if (threadIdx.x / kWarp < warps) {
      state = ReduceLanes<Reducer>(state, Smaller<uint32>(members_, kWarp));
      if (threadIdx.x % kWarp == 0) warp_totals[threadIdx.x / kWarp] = state;
    }
    __syncthreads();
    if (threadIdx.x < kWarp) {
      state = threadIdx.x < warps ? warp_totals[threadIdx.x] : Reducer::Identity();
      state = ReduceLanes<Reducer>(state, warps);
      if (threadIdx.x == 0) total = state;
    }
    __syncthreads();
    return total;
  }

  gpu::Workspace* workspace_;
  uint32 members_;
  uint32 ticket_ = 0;
};

}  // namespace doppio::detail::kernels::cuda
