#include "doppio/kernels/cuda/plan.h"

#include <algorithm>
#include <bit>

namespace doppio::detail::kernels::cuda {
namespace {

int32 PacksPerRow(Shape shape, int32 width) {
  return static_cast<int32>(CeilDiv(shape.cols, width));
}

/// The least power of two that is n or more, but at most `limit`.
int32 PowerOfTwo(int64 n, int32 limit) {
  return static_cast<int32>(std::bit_ceil(static_cast<uint64>(std::min<int64>(n, limit))));
}

TilePlan Tiles(Shape shape, int32 width, int32 max_threads_x) {
  const int32 packs = PacksPerRow(shape, width);
  const int32 threads_x = PowerOfTwo(packs, max_threads_x);
  return {
      shape, threads_x, kBlockThreads / threads_x, static_cast<int32>(CeilDiv(packs, threads_x)),
      1,     shape.rows};
}

/// Bands of at least `rows` rows, in whole steps of the block.
TilePlan InBands(TilePlan plan, int64 rows) {
  plan.band_rows = static_cast<int32>(RoundUp(rows, int64{plan.threads_y} * kTileRows));
  plan.bands = static_cast<int32>(CeilDiv(plan.shape.rows, plan.band_rows));
  return plan;
}

}  // namespace

FlatPlan PlanFlat(Shape shape, int32 width, int32 packs_per_thread) {
  const int32 per_row = PacksPerRow(shape, width);
  const int64 packs = int64{per_row} * shape.rows;
  return {shape, Divider(per_row), packs, CeilDiv(packs, int64{kBlockThreads} * packs_per_thread)};
}

int64 BlocksWithEqualTurns(const FlatPlan& plan, int32 limit) {
  return CeilDiv(plan.blocks, CeilDiv(plan.blocks, limit));
}

TilePlan PlanTransposedMap(Shape shape, int32 width) { return InBands(Tiles(shape, width, 16), 1); }

TilePlan PlanReduceCols(Shape shape, int32 width, bool transposed) {
  constexpr int32 kBlocksToFillGpu = 4096;
  constexpr int32 kMinSteps = 4;
  const TilePlan plan = Tiles(shape, width, transposed ? 16 : kWarp);
  if (shape.rows <= kMaxOnePassRows) {
    // Narrower strips make more blocks, which costs less than a second launch.
    return plan.strips >= kBlocksToFillGpu / 8 ? plan : Tiles(shape, width, 8);
  }
  const int32 bands = std::clamp(kBlocksToFillGpu / plan.strips, 1, kMaxOnePassRows);
  return InBands(plan, std::max<int64>(CeilDiv(shape.rows, bands),
                                       int64{plan.threads_y} * kTileRows * kMinSteps));
}

RowPlan PlanRows(Shape shape, int32 width, int32 max_packs_per_thread) {
  const int32 packs = PacksPerRow(shape, width);
  // Four loads a thread hide the latency. Past 128 threads, barriers cost more than further loads.
  const int32 team = std::max(PowerOfTwo(CeilDiv(packs, 4), 128),
                              PowerOfTwo(CeilDiv(packs, max_packs_per_thread), kMaxTeam));
  const int32 rows_per_block = team <= kWarp ? 128 / team : 1;
  return {team, rows_per_block, static_cast<int32>(CeilDiv(packs, team)),
          CeilDiv(shape.rows, rows_per_block)};
}

int64 ProductTiles(Shape result) {
  return CeilDiv(result.rows, kProductTile) * CeilDiv(result.cols, kProductTile);
}

bool IsSmallProduct(Shape result, int32 inner, int32 element_size) {
  // On a Hopper GPU a step of 128 tiles takes about a microsecond in float, and two in double.
  const int64 steps = CeilDiv(inner, kProductStep) * (element_size / 4);
  return steps <= 14 && steps * CeilDiv(ProductTiles(result), 128) <= 14;
}

}  // namespace doppio::detail::kernels::cuda
