/// Reducing within a thread, and across the threads along blockDim.x. The order is fixed.
#pragma once

#include <cstring>

#include "doppio/kernels/cuda/packs.cuh"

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
/// blockDim.x is a power of two, and blockDim.y is 1 if that is more than a warp.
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

}  // namespace doppio::detail::kernels::cuda
