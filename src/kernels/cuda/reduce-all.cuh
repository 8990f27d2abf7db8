#pragma once

#include "doppio/kernels/cuda/team.cuh"
#include "doppio/kernels/engines.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail::kernels::cuda {

template <int N>
inline constexpr int kReduceAllPacks = N == 1 ? 8 : 4;

/// Leaves one total for each block.
template <int N, class Op, class State, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    ReduceAllKernel(const FlatPlan plan, const Op op, State* totals, In... in) {
  State total = Op::Identity();
  const auto merge = [&](Spot spot, const auto&... packs) {
    MergeSpot<N, Op>(&total, op, spot, packs...);
  };
  ForEachFlatTurn<N, kReduceAllPacks<N>>(
      plan, [&](const auto& spots) { ForEachSpot(spots, merge, Load<N>(in, spots)...); });
  total = ReduceTeam<Op>(total);
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

template <int N, class Op, class State, class... In>
void LaunchReduceAll(const Op& op, State* result, Shape shape, const In&... in) {
  constexpr int64 kMaxBlocks = 4096;
  // One block does this many turns in less time than a second launch takes.
  constexpr int64 kMaxTurnsAlone = 4;
  const FlatPlan plan = PlanFlat(shape, N, kReduceAllPacks<N>);
  const auto kernel = ReduceAllKernel<N, Op, State, In...>;
  if (plan.blocks <= kMaxTurnsAlone) {
    return gpu::Launch(kernel, 1, dim3(kBlockThreads), plan, op, result, in...);
  }
  // Every block gets the same number of turns, give or take one.
  const auto blocks = static_cast<int32>(CeilDiv(plan.blocks, CeilDiv(plan.blocks, kMaxBlocks)));
  const Buffer buffer(blocks * sizeof(State), /*on_gpu=*/true);
  const View<State> totals{buffer.As<State>(), {1, blocks}, 0};
  gpu::Launch(kernel, blocks, dim3(kBlockThreads), plan, op, totals.data, in...);
  LaunchReduceAll<kFullWidth<View<State>>>(typename Op::Reducer{}, result, totals.shape, totals);
}

template <class Op, class State, class... In>
void Execute(ReduceAllEngine /*engine*/, const Op& op, State* out, Shape shape, const In&... in) {
  static_assert(sizeof(State) <= gpu::kResultBytes);
  auto* result = static_cast<State*>(gpu::ResultSlot());
  WithWidth([&](auto width) { LaunchReduceAll<width()>(op, result, shape, in...); }, in...);
  gpu::Wait();
  *out = *result;
}

}  // namespace doppio::detail::kernels::cuda
