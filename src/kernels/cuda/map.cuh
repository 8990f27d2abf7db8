#pragma once

#include "doppio/kernels/cuda/packs.cuh"
#include "doppio/kernels/engines.h"

namespace doppio::detail::kernels::cuda {

template <int N>
inline constexpr int kMapPacks = N == 1 ? 4 : 2;

template <int N, class Spots, class Op, class Out, class... In>
DOPPIO_DEVICE void MapSpots(const Spots& spots, const Op& op, const Out& out, const In&... in) {
  ForEachSpot(
      spots, [&](Spot spot, const auto&... packs) { StoreMapped<N>(op, out, spot, packs...); },
      Load<N>(in, spots)...);
}

template <int N, class Op, class Out, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    MapKernel(const FlatPlan plan, const Op op, const Out out, In... in) {
  ForEachFlatTurn<N, kMapPacks<N>>(plan,
                                   [&](const auto& spots) { MapSpots<N>(spots, op, out, in...); });
}

template <int N, class Op, class Out, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    TransposedMapKernel(const TilePlan plan, const Divider strips, const Op op, const Out out,
                        In... in) {
  for (int64 block = blockIdx.x; block < plan.Blocks(); block += gridDim.x) {
    const Divider::Result at = strips.Divide(block);
    ForEachTileTurn<N>(plan, at.remainder, at.quotient,
                       [&](const auto& spots) { MapSpots<N>(spots, op, out, in...); });
  }
}

template <int N, class Op, class Out, class... In>
void LaunchMap(const Op& op, const Out& out, const In&... in) {
  if constexpr ((kIsTransposed<In> || ...)) {
    const TilePlan plan = PlanTransposedMap(out.shape, N);
    gpu::Launch(TransposedMapKernel<N, Op, Out, In...>, plan.Blocks(),
                dim3(plan.threads_x, plan.threads_y), plan, Divider(plan.strips), op, out, in...);
  } else {
    const FlatPlan plan = PlanFlat(out.shape, N, kMapPacks<N>);
    gpu::Launch(MapKernel<N, Op, Out, In...>, plan.blocks, dim3(kBlockThreads), plan, op, out,
                in...);
  }
}

template <class Op, class Out, class... In>
void Execute(MapEngine /*engine*/, const Op& op, const Out& out, const In&... in) {
  WithWidth([&](auto width) { LaunchMap<width()>(op, out, in...); }, out, in...);
}

}  // namespace doppio::detail::kernels::cuda
