#pragma once

#include "doppio/kernels/cuda/team.cuh"
#include "doppio/kernels/engines.h"

namespace doppio::detail::kernels::cuda {

inline constexpr int kGroupsPerThread = 2;

/// A thread walks along whole groups. Its neighbours have the next groups, so L1 serves what a
/// load brings in beyond the pack. N divides `group`.
template <int N, class Op, class Finish, class T, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    ReduceGroupsKernel(const FlatPlan plan, const Op op, const Finish finish, const View<T> out,
                       const int32 group, In... in) {
  ForEachFlatTurn<1, kGroupsPerThread>(plan, [&](const auto& targets) {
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

template <class Op, class Finish, class T, class... In>
void Execute(ReduceGroupsEngine /*engine*/, const Op& op, const Finish& finish, const View<T>& out,
             int32 group, const In&... in) {
  constexpr int kWidth = kFullWidth<In...>;
  const bool wide = group % kWidth == 0 && (IsAligned(in, kWidth) && ...);
  const FlatPlan plan = PlanFlat(out.shape, 1, kGroupsPerThread);
  gpu::Launch(wide ? ReduceGroupsKernel<kWidth, Op, Finish, T, In...>
                   : ReduceGroupsKernel<1, Op, Finish, T, In...>,
              plan.blocks, dim3(kBlockThreads), plan, op, finish, out, group, in...);
}

}  // namespace doppio::detail::kernels::cuda
