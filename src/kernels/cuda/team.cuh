/// Reducing within a thread, across the threads along blockDim.x, and across blocks. The order is fixed.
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

template <class State>
DOPPIO_DEVICE State ShuffleXor(State state, int lane_mask) {
  constexpr int kWords = sizeof(State) / sizeof(uint32);
  uint32 words[kWords];
  memcpy(words, &state, sizeof(State));
#pragma unroll
  for (int i = 0; i < kWords; ++i) words[i] = __shfl_xor_sync(0xffffffff, words[i], lane_mask);
  memcpy(&state, words, sizeof(State));
  return state;
}

/// Gives every thread of a team the team's total. All threads of the block must call it.
/// blockDim.x is a power of two up to a warp, or else whole warps with a blockDim.y of 1.
template <class Reducer, class State>
DOPPIO_DEVICE State ReduceTeam(State state) {
#pragma unroll
  for (int mask = 1; mask < kWarp; mask *= 2) {
    if (mask < blockDim.x) state = Reducer::Merge(state, ShuffleXor(state, mask));
  }
  if (blockDim.x <= kWarp) return state;

  constexpr int kMaxWarps = kMaxTeam / kWarp;
  __shared__ State warp_totals[kMaxWarps];
  if (threadIdx.x % kWarp == 0) warp_totals[threadIdx.x / kWarp] = state;
  __syncthreads();
  const uint32 warp = threadIdx.x % kMaxWarps;
  state = warp < blockDim.x / kWarp ? warp_totals[warp] : Reducer::Identity();
  __syncthreads();
#pragma unroll
  for (int mask = 1; mask < kMaxWarps; mask *= 2) {
    state = Reducer::Merge(state, ShuffleXor(state, mask));
  }
  return state;
}

/// The threads that share a row, if they lie within a block.
struct Team {
  template <class Reducer, class State>
  static DOPPIO_DEVICE State Reduce(State state) {
    return ReduceTeam<Reducer>(state);
  }
};

/// The same for adjacent blocks, of a grid that runs together. A block has at least as many threads
/// as the crew has members.
class Crew {
 public:
  DOPPIO_DEVICE Crew(gpu::Workspace* workspace, uint32 members)
      : workspace_(workspace), members_(members), member_(blockIdx.x % members) {}

  DOPPIO_DEVICE uint32 Index() const { return blockIdx.x / members_; }
  DOPPIO_DEVICE uint32 Member() const { return member_; }

  template <class Reducer, class State>
  DOPPIO_DEVICE State Reduce(State state) {
    static_assert(sizeof(State) <= gpu::Workspace::kPostBytes);
    state = ReduceTeam<Reducer>(state);
    // A block may post again while a slower one still reads, so the two sets take turns.
    side_ ^= 1;
    const uint32 first = blockIdx.x - member_;
    const auto post = [&](uint32 member) {
      return reinterpret_cast<State*>(workspace_->posts[side_][first + member]);
    };
    if (threadIdx.x == 0) {
      *post(member_) = state;
      Meet(&workspace_->gates[first]);
    }
    __syncthreads();
    return ReduceTeam<Reducer>(threadIdx.x < members_ ? *post(threadIdx.x) : Reducer::Identity());
  }

 private:
  /// The members' shares add up to the top bit, which flips when the last has come.
  DOPPIO_DEVICE void Meet(uint32* gate) const {
    constexpr uint32 kTop = 1U << 31;
    __threadfence();
    const uint32 before = atomicAdd(gate, member_ == 0 ? kTop - (members_ - 1) : 1);
    while (((*static_cast<volatile uint32*>(gate) ^ before) & kTop) == 0) {
    }
    __threadfence();
  }

  gpu::Workspace* workspace_;
  uint32 members_;
  uint32 member_;
  uint32 side_ = 0;
};

}  // namespace doppio::detail::kernels::cuda
