/// How the GPU engines lay their threads over a matrix. This is plain host code, so it is tested
/// with no GPU. A *pack* is what a thread loads at once: `width` adjacent elements of a row.
#pragma once

#include "doppio/kernels/divider.h"
#include "doppio/kernels/view.h"

namespace doppio::detail::kernels::cuda {

inline constexpr int32 kWarp = 32;
inline constexpr int32 kBlockThreads = 256;

/// Packs numbered row by row. A block takes a run of kBlockThreads * packs_per_thread at a time.
struct FlatPlan {
  Shape shape;
  Divider packs_per_row;
  int64 packs;
  int64 blocks;
};

FlatPlan PlanFlat(Shape shape, int32 width, int32 packs_per_thread);

/// At most `limit` blocks, which get the same number of turns, give or take one.
int64 BlocksWithEqualTurns(const FlatPlan& plan, int32 limit);

/// Rows that a thread of a TilePlan takes at once, one pack from each.
inline constexpr int32 kTileRows = 4;

/// Blocks of threads_x by threads_y. A block takes a strip of threads_x packs, and walks down one
/// band of band_rows rows.
struct TilePlan {
  Shape shape;
  int32 threads_x;
  int32 threads_y;
  int32 strips;
  int32 bands;
  int32 band_rows;

  DOPPIO_HD int64 Blocks() const { return int64{strips} * bands; }
};

/// For a map with a transposed operand: nearly square tiles, so both sides use whole sectors.
TilePlan PlanTransposedMap(Shape shape, int32 width);

/// The most rows that one pass reduces, and the most bands that a first pass leaves for a second.
inline constexpr int32 kMaxOnePassRows = 1024;

TilePlan PlanReduceCols(Shape shape, int32 width, bool transposed);

inline constexpr int32 kMaxTeam = 512;

/// A team of threads for each row: part of a warp, or a whole block. Its size follows from the
/// width alone, so a row's result does not depend on the rows around it.
struct RowPlan {
  int32 team;
  int32 rows_per_block;
  int32 packs_per_thread;
  int64 blocks;
};

/// Keeps packs_per_thread within `max_packs_per_thread` if any team can.
RowPlan PlanRows(Shape shape, int32 width, int32 max_packs_per_thread);

/// A block of SmallGemm computes a square tile of the result, a step of the inner side at a time.
inline constexpr int32 kProductTile = 32;
inline constexpr int32 kProductStep = 64;

int64 ProductTiles(Shape result);

/// Whether SmallGemm would be done in less time than cuBLAS takes to launch.
bool IsSmallProduct(Shape result, int32 inner, int32 element_size);

}  // namespace doppio::detail::kernels::cuda
