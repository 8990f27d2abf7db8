/// The ReduceCols engine on the GPU.
#pragma once

#include "doppio/kernels/cuda/iterations.cuh"
#include "doppio/kernels/cuda/row-group.cuh"
#include "doppio/kernels/dispatch.h"
#include "doppio/kernels/ops/reductions.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail::kernels::cuda {

/// Gives thread i of the block the total of the strip's column i, if the strip is that wide.
template <class Reducer, class State, int N>
DOPPIO_DEVICE State ReduceDown(const TilePlan& plan, Pack<State, N> totals) {
  constexpr int kWarps = kBlockThreads / kWarp;
  __shared__ State warp_totals[kWarps][kWarp * N];
  const uint32 lane = threadIdx.x % kWarp;
#pragma unroll
  for (int i = 0; i < N; ++i) {
#pragma unroll
    for (int mask = kWarp / 2; mask > 0; mask /= 2) {
      if (mask < plan.threads_x) break;
      totals.at[i] = Reducer::Merge(totals.at[i], ShuffleXor(totals.at[i], mask));
    }
    warp_totals[threadIdx.x / kWarp][lane * N + i] = totals.at[i];
  }
  __syncthreads();
  State total = Reducer::Identity();
  if (threadIdx.x < plan.threads_x * N) {
#pragma unroll
    for (int warp = 0; warp < kWarps; ++warp) {
      total = Reducer::Merge(total, warp_totals[warp][threadIdx.x]);
    }
  }
  return total;
}

/// Finishes each column into `out` if there is one band, and else leaves a row of `partials` for
/// each band. There are fewer than 2^31 blocks, so it needs no loop over them.
template <int N, class Op, class Finish, class T, class... In>
__global__ void __launch_bounds__(kBlockThreads, kMinBlocks<TilePlan>)
    ReduceColsKernel(const gpu::Dependency dependency, const TilePlan plan, const Op op,
                     const Finish finish, T* out, const View<typename Op::State> partials,
                     In... in) {
  dependency.Await();
  const auto [band, strip] = plan.strips.Divide(blockIdx.x);
  Pack<typename Op::State, N> totals;
#pragma unroll
  for (int i = 0; i < N; ++i) totals.at[i] = Op::Identity();
  const auto merge = [&](Spot spot, const auto&... packs) {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const auto merged = Op::Merge(totals.at[i], op(packs.at[i]...));
      totals.at[i] = spot.valid > 0 ? merged : totals.at[i];
    }
  };
  ForEachTileIteration<N>(plan, strip, band, [&](const auto& spots) {
    ForEachSpot(spots, merge, Load<N>(in, spots)...);
  });
  const auto total = ReduceDown<Op>(plan, totals);
  const int64 col = int64{strip} * plan.threads_x * N + threadIdx.x;
  if (threadIdx.x >= plan.threads_x * N || col >= plan.shape.cols) return;
  if (plan.bands == 1) return finish(total, out + col);
  partials.Row(band)[col] = total;
}

template <int N, class Op, class Finish, class T, class... In>
void LaunchReduceCols(const Op& op, const Finish& finish, T* out, Shape shape, const In&... in) {
  using State = typename Op::State;
  constexpr int kStateWidth = kFullWidth<View<State>>;
  const TilePlan plan = PlanReduceCols(shape, N, (kIsTransposed<In> || ...));
  const int64 stride = RoundUp(shape.cols, kStateWidth);
  const Buffer buffer(plan.bands == 1 ? 0 : plan.bands * stride * sizeof(State), MemoryKind::kGpu);
  const View<State> partials{buffer.As<State>(), {plan.bands, shape.cols}, stride};
  gpu::Launch(ReduceColsKernel<N, Op, Finish, T, In...>, {plan.blocks, kBlockThreads}, plan, op,
              finish, out, partials, in...);
  if (plan.bands == 1) return;
  LaunchReduceCols<kStateWidth>(typename Op::Reducer{}, finish, out, partials.shape, partials);
}

template <class Op, class Finish, class T, class... In>
void Execute(ReduceColsEngine /*engine*/, const Op& op, const Finish& finish, T* out, Shape shape,
             const In&... in) {
  WithWidth([&](auto width) { LaunchReduceCols<width()>(op, finish, out, shape, in...); }, in...);
}

}  // namespace doppio::detail::kernels::cuda
