/// Which spots a thread has, under a FlatPlan or a TilePlan. Blocks are kBlockThreads long.
#pragma once

#include "doppio/kernels/cuda/packs.cuh"

namespace doppio::detail::kernels::cuda {

/// The plan that suits these operands.
template <class... In>
auto PlanFor(Shape shape, int32 width, int32 packs_per_thread, int32 lead = 0) {
  if constexpr ((kIsTransposed<In> || ...)) {
    return PlanTransposed(shape, width, lead);
  } else {
    return PlanFlat(shape, width, packs_per_thread);
  }
}

/// For a reduction's launch bounds. Left to itself, the compiler delays some of a tile's loads to
/// save registers.
template <class Plan>
inline constexpr int kMinBlocks = std::is_same_v<Plan, TilePlan> ? 4 : 0;

/// Calls visit(spots) with this thread's spots in the given run, kBlockThreads packs apart.
/// kShortcut compiles it a second time, without checks, for runs that lie within one row.
template <int N, int kCount, bool kShortcut, class Visit>
DOPPIO_DEVICE void VisitRun(const FlatPlan& plan, int64 run, Visit visit) {
  const int64 first = run * plan.run;
  const auto [row, pack] = plan.packs_per_row.Divide(first);
  Array<Spot, kCount> spots;
  if (kShortcut && kCount * kBlockThreads <= plan.shape.cols / N - pack) {
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      spots.at[k] = {row, (pack + static_cast<int32>(threadIdx.x) + k * kBlockThreads) * N, N};
    }
    return visit(spots);
  }
  const auto length = static_cast<uint32>(Smaller<int64>(plan.packs - first, plan.run));
#pragma unroll
  for (int k = 0; k < kCount; ++k) {
    const uint32 step = threadIdx.x + k * kBlockThreads;
    const Divider::Result at = plan.packs_per_row.Divide(pack + (step < length ? step : 0));
    spots.at[k] = SpotAt(row + at.quotient, at.remainder * N, plan.shape.cols, step < length);
  }
  visit(spots);
}

/// Calls visit(spots) for each iteration that this thread has.
template <int N, int kCount, bool kShortcut = false, class Visit>
DOPPIO_DEVICE void ForEachIteration(const FlatPlan& plan, Visit visit) {
  for (int64 run = blockIdx.x; run < plan.blocks; run += gridDim.x) {
    VisitRun<N, kCount, kShortcut>(plan, run, visit);
  }
}

/// A thread's spots in one iteration of a TilePlan. They lie below each other, from a multiple of
/// kTileRows on.
struct TileSpots : Array<Spot, kTileRows> {
  Position corner;  ///< of the block's tile
  uint32 threads_x;
  uint32 x;
  uint32 y;
};

/// Loads squares of N by N along the source's rows, and transposes them in registers.
template <int N, class T, std::enable_if_t<(N > 1), int> = 0>
DOPPIO_DEVICE auto Load(const Transposed<T>& operand, const TileSpots& spots) {
  Array<Pack<T, N>, kTileRows> packs;
  const Spot top = spots.at[0];
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const T* column = operand.source.Row(top.col + (i < top.valid ? i : 0));
#pragma unroll
    for (int k = 0; k < kTileRows; k += N) {
      const Pack<T, N> run = LoadPack<N>(column + spots.at[k].row);
#pragma unroll
      for (int j = 0; j < N; ++j) packs.at[k + j].at[i] = run.at[j];
    }
  }
  return packs;
}

/// Single elements would be scattered that way, so the whole block transposes its tile in shared
/// memory.
template <int N, class T, std::enable_if_t<N == 1, int> = 0>
DOPPIO_DEVICE auto Load(const Transposed<T>& operand, const TileSpots& spots) {
  __shared__ T tile[kBlockThreads * kTileRows + kWarp];
  const int log_height = __ffs(kBlockThreads * kTileRows) - __ffs(spots.threads_x);
  const uint32 pitch = (1U << log_height) + 1;
  const Shape source = operand.source.shape;
  T values[kTileRows];
  uint32 offsets[kTileRows];
#pragma unroll
  for (int k = 0; k < kTileRows; ++k) {
    const uint32 across = (threadIdx.x + k * kBlockThreads) >> log_height;
    const uint32 down = (threadIdx.x + k * kBlockThreads) & (pitch - 2);
    const T* row = operand.source.Row(Smaller<uint32>(spots.corner.col + across, source.rows - 1));
    values[k] = row[Smaller<uint32>(spots.corner.row + down, source.cols - 1)];
    offsets[k] = across * pitch + down;
  }
  __syncthreads();  // The last tile has been read.
#pragma unroll
  for (int k = 0; k < kTileRows; ++k) tile[offsets[k]] = values[k];
  __syncthreads();
  Array<Pack<T, 1>, kTileRows> packs;
#pragma unroll
  for (int k = 0; k < kTileRows; ++k) {
    packs.at[k].at[0] = tile[spots.x * pitch + spots.y * kTileRows + k];
  }
  return packs;
}

/// Calls visit(spots) for each iteration in one block of a TilePlan. With N = 1 all threads make
/// all calls, if only with spots beyond the matrix.
template <int N, class Visit>
DOPPIO_DEVICE void ForEachTileIteration(const TilePlan& plan, int32 strip, int32 band,
                                        Visit visit) {
  TileSpots spots;
  spots.threads_x = plan.threads_x;
  spots.x = threadIdx.x & (plan.threads_x - 1);
  spots.y = threadIdx.x >> (__ffs(plan.threads_x) - 1);
  const uint32 left = static_cast<uint32>(strip) * plan.threads_x * N - plan.lead;
  const bool has_col = left + spots.x * N < static_cast<uint32>(plan.shape.cols);
  if (N > 1 && !has_col) return;
  const auto col = static_cast<int32>(has_col ? left + spots.x * N : 0);
  const uint32 begin = band * plan.band_rows;
  const uint32 end = Smaller<uint32>(begin + plan.band_rows, plan.shape.rows);
  for (uint32 top = begin; top < end; top += plan.threads_y * kTileRows) {
    const uint32 row = top + spots.y * kTileRows;
    if (N > 1 && row >= end) return;
    spots.corner = {static_cast<int32>(top), static_cast<int32>(left)};
#pragma unroll
    for (int k = 0; k < kTileRows; ++k) {
      const bool has_row = row + k < end;
      spots.at[k] = SpotAt(static_cast<int32>(has_row ? row + k : top), col, plan.shape.cols,
                           has_row && has_col);
    }
    visit(spots);
  }
}

template <int N, int, bool = false, class Visit>
DOPPIO_DEVICE void ForEachIteration(const TilePlan& plan, Visit visit) {
  for (int64 block = blockIdx.x; block < plan.blocks; block += gridDim.x) {
    const Divider::Result at = plan.strips.Divide(block);
    ForEachTileIteration<N>(plan, at.remainder, at.quotient, visit);
  }
}

}  // namespace doppio::detail::kernels::cuda
