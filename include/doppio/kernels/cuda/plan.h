/// How the GPU engines lay their threads over a matrix. This is plain host code, so it is tested
/// with no GPU. A *pack* is what a thread loads at once: `width` adjacent elements of a row.
#pragma once

#include "doppio/kernels/divider.h"
#include "doppio/kernels/view.h"

namespace doppio::detail::kernels::cuda {

inline constexpr int32 kWarp = 32;
inline constexpr int32 kBlockThreads = 256;

/// Packs numbered row by row. A block takes a run of them at a time.
struct FlatPlan {
  Shape shape;
  Divider packs_per_row;
  int64 packs;
  int32 run;
  int64 blocks;
};

DOPPIO_API FlatPlan PlanFlat(Shape shape, int32 width, int32 packs_per_thread);

/// At most `limit` blocks, which share `iterations` equally, give or take one.
DOPPIO_API int64 BlocksWithEqualIterations(int64 iterations, int32 limit);

/// Groups up to this size are gathered in shared memory, kGroupStage elements at a time.
inline constexpr int32 kMaxShortGroup = 32;
inline constexpr int32 kGroupStage = 2048;

/// Rows are padded so that they, and the runs, hold whole packs and whole groups.
struct GroupPlan {
  FlatPlan flat;
  int32 group;
  Divider groups_per_row;
  int32 groups_per_run;
};

DOPPIO_API GroupPlan PlanShortGroups(Shape wide, int32 group, int32 width);

/// Rows that a thread of a TilePlan takes at once, one pack from each.
inline constexpr int32 kTileRows = 4;

/// Blocks of threads_x by threads_y, both powers of two. A block takes a strip of threads_x packs,
/// and walks down one band of band_rows rows.
struct TilePlan {
  Shape shape;
  int32 threads_x;
  int32 threads_y;
  Divider strips;
  int32 bands;
  int32 band_rows;
  int64 blocks;
  int32 lead = 0;  ///< the first strip starts this far before column 0
};

/// For a transposed operand: nearly square tiles, so both sides use whole sectors. With single
/// elements, strips start on cache lines if column 0 lies `lead` elements into one.
DOPPIO_API TilePlan PlanTransposed(Shape shape, int32 width, int32 lead = 0);

/// With bands so deep that there are at most that many blocks, or else one band.
DOPPIO_API TilePlan InFewerBands(TilePlan plan, int32 blocks);

/// The most rows that one pass reduces, and the most bands that a first pass leaves for a second.
inline constexpr int32 kMaxOnePassRows = 1024;

DOPPIO_API TilePlan PlanReduceCols(Shape shape, int32 width, bool transposed);

inline constexpr int32 kMaxRowGroup = 512;

/// A *row group* is the threads that share a row: part of a warp, or a whole block. Its size
/// follows from the width alone, so a row's result does not depend on the rows around it.
struct RowPlan {
  int32 row_group;
  int32 rows_per_block;
  int32 packs_per_thread;
  int64 blocks;
};

/// Keeps packs_per_thread within `max_packs_per_thread` if any row group can.
DOPPIO_API RowPlan PlanRows(int64 rows, int32 cols, int32 width, int32 max_packs_per_thread);

/// The length of the pieces in which a row is reduced: all of it, unless it is long.
DOPPIO_API int32 ReducedSpan(int32 cols);

/// A *block group* is several blocks that share a row which one block cannot keep in registers.
/// Each takes a span of it. The groups take the rows round-robin.
struct BlockGroupPlan {
  int32 members;
  int32 span;
  int32 block_groups;
};

/// With spans of at most `max_span` columns if `resident` blocks allow that.
DOPPIO_API BlockGroupPlan PlanBlockGroups(Shape shape, int32 max_span, int32 resident);

/// How many rows ahead of its own a block has the L2 cache fetch; 0 for none.
DOPPIO_API int32 RowsToLookAhead(Shape shape, int32 bytes_per_column);

}  // namespace doppio::detail::kernels::cuda
