/// The ForEach engine on the GPU.
#pragma once

#include "doppio/kernels/cuda/iterations.cuh"
#include "kernels/engines.h"

namespace doppio::detail::kernels::cuda {

template <class Op>
__global__ void __launch_bounds__(kBlockThreads)
    ForEachKernel(const gpu::Dependency dependency, const FlatPlan plan, const Op op) {
  dependency.Await();
  ForEachIteration<1, 1>(plan, [&](const auto& spots) {
    if (const Spot spot = spots.at[0]; spot.valid > 0) op(spot.row, spot.col);
  });
}

template <class Op>
void Execute(ForEachEngine /*engine*/, const Op& op, Shape shape) {
  const FlatPlan plan = PlanFlat(shape, 1, 1);
  gpu::Launch(ForEachKernel<Op>, {plan.blocks, kBlockThreads}, plan, op);
}

}  // namespace doppio::detail::kernels::cuda
