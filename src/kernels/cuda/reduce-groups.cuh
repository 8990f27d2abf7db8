/// The ReduceGroups engine on the GPU.
#pragma once

#include "doppio/kernels/cuda/iterations.cuh"
#include "doppio/kernels/cuda/reduce-rows.cuh"
#include "kernels/engines.h"

namespace doppio::detail::kernels::cuda {

inline constexpr int kGroupsPerThread = 2;

/// For groups of one or two whole packs, which a thread loads by itself.
template <int N, class Op, class Finish, class T, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    ReducePackedGroupsKernel(const gpu::Dependency dependency, const FlatPlan plan, const Op op,
                             const Finish finish, const View<T> out, const int32 group, In... in) {
  dependency.Await();
  ForEachIteration<1, kGroupsPerThread, /*kShortcut=*/true>(plan, [&](const auto& targets) {
    typename Op::State totals[kGroupsPerThread];
#pragma unroll
    for (int k = 0; k < kGroupsPerThread; ++k) totals[k] = Op::Identity();
#pragma unroll 2
    for (int32 offset = 0; offset < group; offset += N) {
#pragma unroll
      for (int k = 0; k < kGroupsPerThread; ++k) {
        const Spot spot{targets.at[k].row, targets.at[k].col * group + offset, N};
        MergeSpot<N, Op>(&totals[k], op, spot, Load<N>(in, spot)...);
      }
    }
#pragma unroll
    for (int k = 0; k < kGroupsPerThread; ++k) {
      const Spot target = targets.at[k];
      if (target.valid > 0) finish(totals[k], out.Row(target.row) + target.col);
    }
  });
}

/// A block reads a run as Map would, and leaves its terms in shared memory. There a thread walks
/// along each group.
template <int N, class Op, class Finish, class T, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    ReduceShortGroupsKernel(const gpu::Dependency dependency, const GroupPlan plan, const Op op,
                            const Finish finish, const View<T> out, In... in) {
  using State = typename Op::State;
  constexpr int kCount = kGroupStage / (kBlockThreads * N);
  constexpr uint32 kPerBankRow = 128 / sizeof(State);
  __shared__ State stage[kGroupStage + kGroupStage / kPerBankRow];
  // The gaps put the groups of neighbouring threads into different banks.
  const auto term = [&](uint32 i) -> State& { return stage[i + i / kPerBankRow]; };
  dependency.Await();
  for (int64 run = blockIdx.x; run < plan.flat.blocks; run += gridDim.x) {
    State* slot = &term(threadIdx.x * N);
    const auto put = [&](Spot /*spot*/, const auto&... packs) {
#pragma unroll
      for (int i = 0; i < N; ++i) slot[i] = op(packs.at[i]...);
      slot += kBlockThreads * N + kBlockThreads * N / kPerBankRow;
    };
    VisitRun<N, kCount, /*kShortcut=*/true>(plan.flat, run, [&](Array<Spot, kCount> spots) {
#pragma unroll
      for (Spot& spot : spots.at) spot.col = spot.valid > 0 ? spot.col : 0;  // Rows are padded.
      ForEachSpot(spots, put, Load<N>(in, spots)...);
    });
    __syncthreads();
    const Divider::Result corner = plan.groups_per_row.Divide(run * plan.groups_per_run);
    for (uint32 g = threadIdx.x; g < plan.groups_per_run; g += kBlockThreads) {
      const auto [down, col] = plan.groups_per_row.Divide(corner.remainder + g);
      if (down >= out.shape.rows - corner.quotient || col >= out.shape.cols) continue;
      State total = Op::Identity();
#pragma unroll 2
      for (uint32 i = 0; i < plan.group; ++i) total = Op::Merge(total, term(g * plan.group + i));
      finish(total, out.Row(corner.quotient + down) + col);
    }
    __syncthreads();
  }
}

template <int N, class Op, class Finish, class T, class... In>
void LaunchReduceGroups(const Op& op, const Finish& finish, const View<T>& out, int32 group,
                        const In&... in) {
  const Shape wide{out.shape.rows, out.shape.cols * group};
  if (group > kMaxShortGroup) {
    const SpanTargets<T, typename Op::State> targets{wide, group, Divider(out.shape.cols), out, {}};
    if (group % N == 0) return LaunchReduceSpans<N>(op, finish, targets, in...);
    return LaunchReduceSpans<1>(op, finish, targets, in...);
  }
  if constexpr (N > 1) {
    if (group == N || group == 2 * N) {
      const FlatPlan plan = PlanFlat(out.shape, 1, kGroupsPerThread);
      return gpu::Launch(ReducePackedGroupsKernel<N, Op, Finish, T, In...>,
                         {plan.blocks, kBlockThreads}, plan, op, finish, out, group, in...);
    }
  }
  const GroupPlan plan = PlanShortGroups(wide, group, N);
  gpu::Launch(ReduceShortGroupsKernel<N, Op, Finish, T, In...>, {plan.flat.blocks, kBlockThreads},
              plan, op, finish, out, in...);
}

template <class Op, class Finish, class T, class... In>
void Execute(ReduceGroupsEngine /*engine*/, const Op& op, const Finish& finish, const View<T>& out,
             int32 group, const In&... in) {
  WithWidth([&](auto width) { LaunchReduceGroups<width()>(op, finish, out, group, in...); }, in...);
}

}  // namespace doppio::detail::kernels::cuda
