#pragma once

#include "doppio/kernels/cuda/packs.cuh"
#include "doppio/kernels/engines.h"
#include "doppio/kernels/ops/reductions.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail::kernels::cuda {

/// Gives the threads with threadIdx.y = 0 the totals of all threads below them.
template <class Reducer, class State, int N>
DOPPIO_DEVICE void ReduceDown(Pack<State, N>* totals) {
  __shared__ Pack<State, N> shared[kBlockThreads];
  const uint32 thread = threadIdx.y * blockDim.x + threadIdx.x;
  for (uint32 half = blockDim.y / 2; half > 0; half /= 2) {
    if (threadIdx.y >= half && threadIdx.y < 2 * half) shared[thread] = *totals;
    __syncthreads();
    if (threadIdx.y < half) {
      const Pack<State, N> other = shared[thread + half * blockDim.x];
#pragma unroll
      for (int i = 0; i < N; ++i) totals->at[i] = Reducer::Merge(totals->at[i], other.at[i]);
    }
  }
  __syncthreads();
}

/// Finishes each column into `out` if there is one band, and else leaves a row of `partials` for
/// each band.
template <int N, class Op, class Finish, class T, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    ReduceColsKernel(const TilePlan plan, const Divider strips, const Op op, const Finish finish,
                     T* out, const View<typename Op::State> partials, In... in) {
  for (int64 block = blockIdx.x; block < plan.Blocks(); block += gridDim.x) {
    const Divider::Result at = strips.Divide(block);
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
    ForEachTileTurn<N>(plan, at.remainder, at.quotient, [&](const auto& spots) {
      ForEachSpot(spots, merge, Load<N>(in, spots)...);
    });
    ReduceDown<Op>(&totals);
    const int64 col = TileCol<N>(plan, at.remainder);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (threadIdx.y != 0 || col + i >= plan.shape.cols) continue;
      if (plan.bands == 1) {
        finish(totals.at[i], out + col + i);
      } else {
        partials.Row(at.quotient)[col + i] = totals.at[i];
      }
    }
  }
}

template <int N, class Op, class Finish, class T, class... In>
void LaunchReduceCols(const Op& op, const Finish& finish, T* out, Shape shape, const In&... in) {
  using State = typename Op::State;
  constexpr int kStateWidth = kFullWidth<View<State>>;
  const TilePlan plan = PlanReduceCols(shape, N, (kIsTransposed<In> || ...));
  const int64 stride = RoundUp(shape.cols, kStateWidth);
  const Buffer buffer(plan.bands == 1 ? 0 : plan.bands * stride * sizeof(State), /*on_gpu=*/true);
  const View<State> partials{buffer.As<State>(), {plan.bands, shape.cols}, stride};
  gpu::Launch(ReduceColsKernel<N, Op, Finish, T, In...>, plan.Blocks(),
              dim3(plan.threads_x, plan.threads_y), plan, Divider(plan.strips), op, finish, out,
              partials, in...);
  if (plan.bands == 1) return;
  LaunchReduceCols<kStateWidth>(typename Op::Reducer{}, finish, out, partials.shape, partials);
}

template <class Op, class Finish, class T, class... In>
void Execute(ReduceColsEngine /*engine*/, const Op& op, const Finish& finish, T* out, Shape shape,
             const In&... in) {
  WithWidth([&](auto width) { LaunchReduceCols<width()>(op, finish, out, shape, in...); }, in...);
}

}  // namespace doppio::detail::kernels::cuda
