/// Which spots a thread has, under a FlatPlan or a TilePlan. Blocks are kBlockThreads long.
#pragma once

#include "doppio/kernels/cuda/packs.cuh"

namespace doppio::detail::kernels::cuda {

/// The plan that suits these operands.
template <class... In>
auto PlanFor(Shape shape, int32 width, int32 packs_per_thread) {
  if constexpr ((kIsTransposed<In> || ...)) {
    return PlanTransposed(shape, width);
  } else {
    return PlanFlat(shape, width, packs_per_thread);
  }
}

/// This thread's spots in the given run, kBlockThreads packs apart.
template <int N, int kCount>
DOPPIO_DEVICE Array<Spot, kCount> FlatSpots(const FlatPlan& plan, int64 run) {
  const int64 first = run * plan.run;
  const Divider::Result corner = plan.packs_per_row.Divide(first);
  const auto length = static_cast<uint32>(Smaller<int64>(plan.packs - first, plan.run));
  Array<Spot, kCount> spots;
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    const uint32 pack = threadIdx.x + k * kBlockThreads;
    const bool exists = pack < length;
    const Divider::Result at = plan.packs_per_row.Divide(corner.remainder + (exists ? pack : 0));
    spots.at[k] = SpotAt(corner.quotient + at.quotient, at.remainder * N, plan.shape.cols, exists);
  }
  return spots;
}

/// Calls visit(spots) for each turn that this thread has.
template <int N, int kCount, class Visit>
DOPPIO_DEVICE void ForEachTurn(const FlatPlan& plan, Visit visit) {
  for (int64 run = blockIdx.x; run < plan.blocks; run += gridDim.x) {
    visit(FlatSpots<N, kCount>(plan, run));
  }
}

/// The first column of this thread in a strip; it may lie beyond the matrix.
template <int N>
DOPPIO_DEVICE int64 TileCol(const TilePlan& plan, int32 strip) {
  return (int64{strip} * plan.threads_x + (threadIdx.x & (plan.threads_x - 1))) * N;
}

/// Calls visit(spots) for each turn that this thread has in one block of a TilePlan. The spots lie
/// below each other, from a multiple of kTileRows on.
template <int N, class Visit>
DOPPIO_DEVICE void ForEachTileTurn(const TilePlan& plan, int32 strip, int32 band, Visit visit) {
  const int64 col = TileCol<N>(plan, strip);
  if (col >= plan.shape.cols) return;
  const uint32 top = band * plan.band_rows;
  const uint32 end = Smaller<uint32>(top + plan.band_rows, plan.shape.rows);
  const uint32 step = plan.threads_y * kTileRows;
  for (uint32 row = top + (threadIdx.x >> (__ffs(plan.threads_x) - 1)) * kTileRows; row < end; row += step) {
    Array<Spot, kTileRows> spots;
#pragma unroll
    for (int k = 0; k < kTileRows; ++k) {
      const bool exists = row + k < end;
      spots.at[k] = SpotAt(static_cast<int32>(exists ? row + k : row), static_cast<int32>(col),
                           plan.shape.cols, exists);
    }
    visit(spots);
  }
}

template <int N, int, class Visit>
DOPPIO_DEVICE void ForEachTurn(const TilePlan& plan, Visit visit) {
  for (int64 block = blockIdx.x; block < plan.blocks; block += gridDim.x) {
    const Divider::Result at = plan.strips.Divide(block);
    ForEachTileTurn<N>(plan, at.remainder, at.quotient, visit);
  }
}

}  // namespace doppio::detail::kernels::cuda
