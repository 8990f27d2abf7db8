/// The ReduceAll engine on the GPU, which takes a single launch.
#pragma once

#include "doppio/kernels/cuda/iterations.cuh"
#include "doppio/kernels/cuda/row-group.cuh"
#include "doppio/kernels/dispatch.h"

namespace doppio::detail::kernels::cuda {

template <int N>
inline constexpr int kReduceAllPacks = N == 1 ? 8 : 4;

/// Hands in this block's total. The last block waits for them all and merges them, and alone
/// returns true. That saves a second launch.
template <class Reducer, class State>
DOPPIO_DEVICE bool ReduceGrid(State* total, gpu::Post* posts) {
  constexpr uint32 kTicket = 1;
  constexpr int kAtOnce = 2;
  const uint32 others = gridDim.x - 1;
  if (others == 0) return true;
  if (blockIdx.x < others) {
    if (threadIdx.x == 0) posts[blockIdx.x].Send(*total, kTicket);
    return false;
  }
  State merged = threadIdx.x == 0 ? *total : Reducer::Identity();
  for (uint32 first = threadIdx.x; first < others; first += kAtOnce * kBlockThreads) {
    State partials[kAtOnce];
    for (bool complete = false; !complete;) {
      complete = true;
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k) {
        const uint32 block = first + k * kBlockThreads;
        complete &= posts[block < others ? block : first].Read(kTicket, &partials[k]);
      }
    }
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      const uint32 block = first + k * kBlockThreads;
      if (block >= others) break;
      merged = Reducer::Merge(merged, partials[k]);
      posts[block].Clear<State>();
    }
  }
  *total = ReduceRowGroup<Reducer>(merged);
  return true;
}

/// The result goes to `out`, or if that is null to the mailbox.
template <int N, class Plan, class Op, class... In>
__global__ void __launch_bounds__(kBlockThreads, kMinBlocks<Plan>)
    ReduceAllKernel(const gpu::Dependency dependency, const Plan plan, gpu::Workspace* workspace,
                    typename Op::State* out, const gpu::Mailbox mailbox, const Op op, In... in) {
  dependency.Await();
  auto total = Op::Identity();
  const auto merge = [&](Spot spot, const auto&... packs) {
    MergeSpot<N, Op>(&total, op, spot, packs...);
  };
  ForEachIteration<N, kReduceAllPacks<N>, /*kShortcut=*/true>(
      plan, [&](const auto& spots) { ForEachSpot(spots, merge, Load<N>(in, spots)...); });
  total = ReduceRowGroup<Op>(total);
  if (!ReduceGrid<Op>(&total, workspace->posts[0]) || threadIdx.x != 0) return;
  if (out != nullptr) {
    *out = total;
  } else {
    mailbox.post->Send(total, gpu::Mailbox::kTicket);
  }
}

template <int N, class Op, class... In>
void LaunchReduceAll(const Op& op, typename Op::State* out, gpu::Mailbox mailbox, Shape shape,
                     const In&... in) {
  auto plan = PlanFor<In...>(shape, N, kReduceAllPacks<N>);
  const auto kernel = ReduceAllKernel<N, decltype(plan), Op, In...>;
  static const int32 kResident = gpu::ResidentBlocks(kernel, kBlockThreads);
  // Runs do best with as many blocks as can run at once, and many tiles with several waves of them.
  int32 blocks = Smaller(kResident, gpu::Workspace::kMaxBlocks);
  if constexpr ((kIsTransposed<In> || ...)) {
    if (plan.blocks > 2 * gpu::Workspace::kMaxBlocks) blocks = gpu::Workspace::kMaxBlocks;
    plan = InFewerBands(plan, blocks);
  }
  gpu::Launch(kernel, {BlocksWithEqualIterations(plan.blocks, blocks), kBlockThreads}, plan,
              gpu::Workspace::Current(), out, mailbox, op, in...);
}

template <class Op, class State, class... In>
void Execute(ReduceAllEngine /*engine*/, const Op& op, Total<State> total, Shape shape,
             const In&... in) {
  State* out = total.on_host ? nullptr : total.data;
  const gpu::Mailbox mailbox = total.on_host ? gpu::Mailbox::Open() : gpu::Mailbox{};
  WithWidth([&](auto width) { LaunchReduceAll<width()>(op, out, mailbox, shape, in...); }, in...);
  if (total.on_host) *total.data = mailbox.Receive<State>();
}

}  // namespace doppio::detail::kernels::cuda
