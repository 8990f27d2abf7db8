#pragma once

#include "doppio/kernels/cuda/packs.cuh"
#include "doppio/kernels/engines.h"

namespace doppio::detail::kernels::cuda {

template <class Op>
__global__ void __launch_bounds__(kBlockThreads) ForEachKernel(const FlatPlan plan, const Op op) {
  ForEachFlatTurn<1, 1>(plan, [&](const auto& spots) { op(spots.at[0].row, spots.at[0].col); });
}

template <class Op>
void Execute(ForEachEngine /*engine*/, const Op& op, Shape shape) {
  const FlatPlan plan = PlanFlat(shape, 1, 1);
  gpu::Launch(ForEachKernel<Op>, plan.blocks, dim3(kBlockThreads), plan, op);
}

}  // namespace doppio::detail::kernels::cuda
