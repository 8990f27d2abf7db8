#pragma once

#include "doppio/kernels/cuda/team.cuh"
#include "doppio/kernels/cuda/turns.cuh"
#include "doppio/kernels/engines.h"

namespace doppio::detail::kernels::cuda {

template <int N>
inline constexpr int kReduceAllPacks = N == 1 ? 8 : 4;

/// Hands in this block's total. The block that does so last merges them all, in an order that does
/// not depend on which block it is, and alone returns true. That saves a second launch.
template <class Reducer, class State>
DOPPIO_DEVICE bool ReduceGrid(State* total, gpu::Workspace* workspace) {
  if (gridDim.x == 1) return true;
  auto* partials = reinterpret_cast<State*>(workspace->posts);
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    partials[blockIdx.x] = *total;
    __threadfence();
    is_last = atomicInc(&workspace->arrivals, gridDim.x - 1) == gridDim.x - 1;  // Wraps to 0.
    __threadfence();
  }
  __syncthreads();
  if (!is_last) return false;
  State merged = Reducer::Identity();
#pragma unroll
  for (int k = 0; k < gpu::Workspace::kMaxBlocks / kBlockThreads; ++k) {
    const uint32 block = threadIdx.x + k * kBlockThreads;
    const State partial = partials[block < gridDim.x ? block : 0];
    merged = block < gridDim.x ? Reducer::Merge(merged, partial) : merged;
  }
  *total = ReduceTeam<Reducer>(merged);
  return true;
}

/// The result goes to `out`, or if that is null to the mailbox.
template <int N, class Plan, class Op, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    ReduceAllKernel(const gpu::Turn turn, const Plan plan, gpu::Workspace* workspace,
                    typename Op::State* out, const gpu::Mailbox mailbox, const Op op, In... in) {
  turn.Await();
  auto total = Op::Identity();
  const auto merge = [&](Spot spot, const auto&... packs) {
    MergeSpot<N, Op>(&total, op, spot, packs...);
  };
  ForEachTurn<N, kReduceAllPacks<N>>(
      plan, [&](const auto& spots) { ForEachSpot(spots, merge, Load<N>(in, spots)...); });
  total = ReduceTeam<Op>(total);
  if (!ReduceGrid<Op>(&total, workspace) || threadIdx.x != 0) return;
  if (out != nullptr) {
    *out = total;
  } else {
    uint64 bits = 0;
    memcpy(&bits, &total, sizeof(total));
    mailbox.Send(bits);
  }
}

template <int N, class Op, class... In>
void LaunchReduceAll(const Op& op, typename Op::State* out, gpu::Mailbox mailbox, Shape shape,
                     const In&... in) {
  auto plan = PlanFor<In...>(shape, N, kReduceAllPacks<N>);
  const auto kernel = ReduceAllKernel<N, decltype(plan), Op, In...>;
  // Handing in a total is slow, so there are only as many blocks as can run at once.
  static const int32 kMaxBlocks =
      Smaller(gpu::ResidentBlocks(kernel, kBlockThreads), gpu::Workspace::kMaxBlocks);
  gpu::Launch(kernel, {BlocksWithEqualTurns(plan.blocks, kMaxBlocks), kBlockThreads}, plan,
              gpu::Workspace::Current(), out, mailbox, op, in...);
}

template <class Op, class State, class... In>
void Execute(ReduceAllEngine /*engine*/, const Op& op, Total<State> total, Shape shape,
             const In&... in) {
  static_assert(sizeof(State) <= sizeof(uint64));
  State* out = total.on_host ? nullptr : total.data;
  const gpu::Mailbox mailbox = total.on_host ? gpu::Mailbox::Open() : gpu::Mailbox{};
  WithWidth([&](auto width) { LaunchReduceAll<width()>(op, out, mailbox, shape, in...); }, in...);
  if (!total.on_host) return;
  const uint64 bits = mailbox.Receive();
  std::memcpy(total.data, &bits, sizeof(State));
}

}  // namespace doppio::detail::kernels::cuda
