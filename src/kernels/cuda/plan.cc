#include "doppio/kernels/cuda/plan.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace doppio::detail::kernels::cuda {
namespace {

/// Spans start on a cache line.
constexpr int32 kSpanStep = 128;

int32 PacksPerRow(int32 cols, int32 width) { return static_cast<int32>(CeilDiv(cols, width)); }

/// The least power of two that is n or more, but at most `limit`.
int32 PowerOfTwo(int64 n, int32 limit) {
  return static_cast<int32>(std::bit_ceil(static_cast<uint64>(std::min<int64>(n, limit))));
}

FlatPlan InRuns(Shape shape, int32 packs_per_row, int32 run) {
  const int64 packs = int64{packs_per_row} * shape.rows;
  return {shape, Divider(packs_per_row), packs, run, CeilDiv(packs, run)};
}

TilePlan Tiles(Shape shape, int32 width, int32 max_threads_x) {
  const int32 packs = PacksPerRow(shape.cols, width);
  const int32 threads_x = PowerOfTwo(packs, max_threads_x);
  const auto strips = static_cast<int32>(CeilDiv(packs, threads_x));
  return {shape, threads_x, kBlockThreads / threads_x, Divider(strips), 1, shape.rows, strips};
}

/// Across a tile that has a transposed operand.
int32 TransposedThreads(int32 width) { return width == 1 ? kWarp : width == 2 ? 8 : 16; }

/// Bands of at least `rows` rows, in whole steps of the block.
TilePlan InBands(TilePlan plan, int64 rows) {
  plan.band_rows = static_cast<int32>(
      std::min<int64>(RoundUp(rows, int64{plan.threads_y} * kTileRows), plan.shape.rows));
  plan.bands = static_cast<int32>(CeilDiv(plan.shape.rows, plan.band_rows));
  plan.blocks = int64{plan.strips.Divisor()} * plan.bands;
  return plan;
}

/// The length of `count` equal spans.
int32 SpanOf(int32 cols, int64 count) {
  return static_cast<int32>(std::min<int64>(RoundUp(CeilDiv(cols, count), kSpanStep), cols));
}

}  // namespace

FlatPlan PlanFlat(Shape shape, int32 width, int32 packs_per_thread) {
  return InRuns(shape, PacksPerRow(shape.cols, width), kBlockThreads * packs_per_thread);
}

int64 BlocksWithEqualIterations(int64 iterations, int32 limit) {
  return CeilDiv(iterations, CeilDiv(iterations, limit));
}

GroupPlan PlanShortGroups(Shape wide, int32 group, int32 width) {
  const int32 unit = std::lcm(group, width);
  const int64 cols = RoundUp(wide.cols, unit);
  const int32 run = kGroupStage / unit * unit;
  return {InRuns(wide, static_cast<int32>(cols / width), run / width), group,
          Divider(static_cast<int32>(cols / group)), run / group};
}

TilePlan PlanTransposed(Shape shape, int32 width, int32 lead) {
  TilePlan plan = Tiles(shape, width, TransposedThreads(width));
  if (width == 1 && plan.strips.Divisor() > 1) {
    plan.lead = lead;
    plan.strips = Divider(static_cast<int32>(CeilDiv(int64{shape.cols} + lead, plan.threads_x)));
  }
  constexpr int32 kMinRows = 64;
  return InBands(plan, kMinRows);
}

TilePlan InFewerBands(TilePlan plan, int32 blocks) {
  return InBands(plan, CeilDiv(plan.shape.rows, std::max(blocks / plan.strips.Divisor(), 1)));
}

TilePlan PlanReduceCols(Shape shape, int32 width, bool transposed) {
  constexpr int32 kBlocksToFillGpu = 4096;
  constexpr int32 kMinSteps = 4;
  const TilePlan plan = Tiles(shape, width, transposed ? TransposedThreads(width) : kWarp);
  const int32 strips = plan.strips.Divisor();
  if (shape.rows <= kMaxOnePassRows) {
    // Narrower strips make more blocks, which costs less than a second launch.
    constexpr int32 kEnoughBlocks = 128;
    int32 threads_x = plan.threads_x;
    while (threads_x > 2 && Tiles(shape, width, threads_x).blocks < kEnoughBlocks) threads_x /= 2;
    return Tiles(shape, width, threads_x);
  }
  const int32 bands = std::clamp(kBlocksToFillGpu / strips, 1, kMaxOnePassRows);
  return InBands(plan, std::max<int64>(CeilDiv(shape.rows, bands),
                                       int64{plan.threads_y} * kTileRows * kMinSteps));
}

RowPlan PlanRows(int64 rows, int32 cols, int32 width, int32 max_packs_per_thread) {
  const int32 packs = PacksPerRow(cols, width);
  const int64 needed = std::min<int64>(CeilDiv(packs, max_packs_per_thread), kMaxRowGroup);
  // Four loads a thread hide the latency. Past 128 threads, barriers cost more than further loads.
  const auto row_group = static_cast<int32>(
      std::max<int64>(PowerOfTwo(CeilDiv(packs, 4), 128),
                      needed <= kWarp ? PowerOfTwo(needed, kWarp) : RoundUp(needed, kWarp)));
  const int32 rows_per_block = row_group <= kWarp ? 128 / row_group : 1;
  return {row_group, rows_per_block, static_cast<int32>(CeilDiv(packs, row_group)),
          CeilDiv(rows, rows_per_block)};
}

int32 ReducedSpan(int32 cols) {
  constexpr int32 kSpan = 1 << 14;
  return cols <= 2 * kSpan ? cols : SpanOf(cols, CeilDiv(cols, kSpan));
}

BlockGroupPlan PlanBlockGroups(Shape shape, int32 max_span, int32 resident) {
  const auto members =
      static_cast<int32>(std::min<int64>({CeilDiv(shape.cols, max_span), resident, kMaxRowGroup}));
  const auto block_groups =
      static_cast<int32>(BlocksWithEqualIterations(shape.rows, resident / members));
  return {members, SpanOf(shape.cols, members), block_groups};
}

int32 RowsToLookAhead(Shape shape, int32 bytes_per_column) {
  constexpr int64 kDistance = 4 << 20;
  constexpr int64 kStaysInCache = 32 << 20;
  const int64 row_bytes = int64{shape.cols} * bytes_per_column;
  if (shape.rows <= kStaysInCache / row_bytes) return 0;
  return static_cast<int32>(CeilDiv(kDistance, row_bytes));
}

}  // namespace doppio::detail::kernels::cuda
