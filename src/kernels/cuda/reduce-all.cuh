#pragma once

#include "doppio/kernels/cuda/team.cuh"
#include "doppio/kernels/engines.h"
#include "doppio/runtime/cuda/scalar-slot.h"

namespace doppio::detail::kernels::cuda {

template <int N>
inline constexpr int kReduceAllPacks = N == 1 ? 8 : 4;

/// Hands in this block's total. The block that does so last merges them all, in an order that does
/// not depend on which block it is, and writes the result. That saves a second launch.
template <class Reducer, class State>
DOPPIO_DEVICE void ReduceGrid(State total, const gpu::ScalarSlot& slot) {
  auto* partials = static_cast<State*>(slot.partials);
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = total;
    __threadfence();
    is_last = atomicInc(slot.arrivals, gridDim.x - 1) == gridDim.x - 1;  // Wraps to 0.
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return;
  total = Reducer::Identity();
  constexpr int kInFlight = 8;
  for (uint32 first = threadIdx.x; first < gridDim.x; first += kInFlight * kBlockThreads) {
#pragma unroll
    for (int k = 0; k < kInFlight; ++k) {
      const uint32 block = first + k * kBlockThreads;
      const State partial = partials[block < gridDim.x ? block : first];
      total = block < gridDim.x ? Reducer::Merge(total, partial) : total;
    }
  }
  total = ReduceTeam<Reducer>(total);
  if (threadIdx.x == 0) *static_cast<State*>(slot.result) = total;
}

template <int N, class Op, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    ReduceAllKernel(const FlatPlan plan, const Op op, const gpu::ScalarSlot slot, In... in) {
  auto total = Op::Identity();
  const auto merge = [&](Spot spot, const auto&... packs) {
    MergeSpot<N, Op>(&total, op, spot, packs...);
  };
  ForEachFlatTurn<N, kReduceAllPacks<N>>(
      plan, [&](const auto& spots) { ForEachSpot(spots, merge, Load<N>(in, spots)...); });
  ReduceGrid<Op>(ReduceTeam<Op>(total), slot);
}

template <int N, class Op, class... In>
void LaunchReduceAll(const Op& op, const gpu::ScalarSlot& slot, Shape shape, const In&... in) {
  const FlatPlan plan = PlanFlat(shape, N, kReduceAllPacks<N>);
  const auto kernel = ReduceAllKernel<N, Op, In...>;
  // Handing in a total is slow, so there are only as many blocks as can run at once.
  static const int32 kMaxBlocks =
      Smaller(gpu::ResidentBlocks(kernel, kBlockThreads), gpu::ScalarSlot::kMaxPartials);
  gpu::Launch(kernel, BlocksWithEqualTurns(plan, kMaxBlocks), dim3(kBlockThreads), plan, op, slot,
              in...);
}

template <class Op, class State, class... In>
void Execute(ReduceAllEngine /*engine*/, const Op& op, State* out, Shape shape, const In&... in) {
  static_assert(sizeof(State) <= gpu::ScalarSlot::kMaxBytes);
  const gpu::ScalarSlot& slot = gpu::ScalarSlot::OfThisThread();
  WithWidth([&](auto width) { LaunchReduceAll<width()>(op, slot, shape, in...); }, in...);
  gpu::Wait();
  *out = *static_cast<State*>(slot.result);
}

}  // namespace doppio::detail::kernels::cuda
