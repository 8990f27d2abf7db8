/// The Map engine on the GPU.
#pragma once

#include "doppio/kernels/cuda/iterations.cuh"
#include "doppio/kernels/dispatch.h"

namespace doppio::detail::kernels::cuda {

template <int N>
inline constexpr int kMapPacks = N == 1 ? 4 : 2;

template <int N, class Plan, class Op, class Out, class... In>
DOPPIO_DEVICE void MapBlocks(const Plan& plan, const Op& op, const Out& out, const In&... in) {
  const auto store = [&](Spot spot, const auto&... packs) {
    StoreMapped<N>(op, out, spot, packs...);
  };
  ForEachIteration<N, kMapPacks<N>, /*kShortcut=*/N == 1>(
      plan, [&](const auto& spots) { ForEachSpot(spots, store, Load<N>(in, spots)...); });
}

template <int N, class Plan, class Op, class Out, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    MapKernel(const gpu::Dependency dependency, const Plan plan, const Op op, const Out out,
              In... in) {
  dependency.Await();
  MapBlocks<N>(plan, op, out, in...);
}

template <int N, class Op, class Out, class... In>
void LaunchMap(const Op& op, const Out& out, const In&... in) {
  int32 lead = 0;
  if constexpr ((kIsTransposed<In> || ...)) {
    lead = reinterpret_cast<std::uintptr_t>(out.data) / sizeof(*out.data) % kWarp;
  }
  auto plan = PlanFor<In...>(out.shape, N, kMapPacks<N>, lead);
  gpu::Launch(MapKernel<N, decltype(plan), Op, Out, In...>, {plan.blocks, kBlockThreads}, plan, op,
              out, in...);
}

template <class Op, class Out, class... In>
void Execute(MapEngine /*engine*/, const Op& op, const Out& out, const In&... in) {
  WithWidth([&](auto width) { LaunchMap<width()>(op, out, in...); }, out, in...);
}

}  // namespace doppio::detail::kernels::cuda
