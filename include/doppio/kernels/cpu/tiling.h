/// How the CPU engines cut their work into tasks. Each cut that affects a rounding follows from the
/// shape alone, which is why no result depends on the number of threads.
#pragma once

#include "doppio/kernels/view.h"
#include "doppio/runtime/threads.h"

namespace doppio::detail::kernels::cpu {

/// About this many elements make a task; anything smaller stays on the calling thread.
inline constexpr int32 kTaskSize = 1 << 15;

/// The most columns that an inner loop sees at once, so that its buffers stay in L1.
inline constexpr int32 kPieceCols = 1024;

/// That limit with a transposed operand, each of whose columns comes from another cache line.
inline constexpr int32 kTransposedCols = 256;

struct Tile {
  int32 row;
  int32 col;
  Shape shape;
};

struct Tiling {
  Shape whole;
  Shape tile;

  DOPPIO_INLINE int64 Across() const { return CeilDiv(whole.cols, tile.cols); }
  DOPPIO_INLINE int64 Down() const { return CeilDiv(whole.rows, tile.rows); }
  DOPPIO_INLINE bool IsOneTile() const {
    return whole.rows <= tile.rows && whole.cols <= tile.cols;
  }
  DOPPIO_INLINE int64 Count() const { return Across() * Down(); }

  DOPPIO_INLINE Tile operator[](int64 index) const {
    const auto row = static_cast<int32>(index / Across() * tile.rows);
    const auto col = static_cast<int32>(index % Across() * tile.cols);
    return {row, col, {Smaller(tile.rows, whole.rows - row), Smaller(tile.cols, whole.cols - col)}};
  }
};

/// Tiles of about `size` elements that are at most `max_cols` wide.
DOPPIO_INLINE Tiling CutIntoTiles(Shape whole, int32 max_cols, int32 size = kTaskSize) {
  const int32 cols = Smaller(whole.cols, max_cols);
  return {whole, {Larger(size / cols, 1), cols}};
}

/// Calls visit(tile) for each, as tasks.
template <class Visit>
DOPPIO_INLINE void ForEachTile(const Tiling& tiles, Visit visit) {
  if (tiles.IsOneTile()) return visit(Tile{0, 0, tiles.whole});
  ParallelFor(tiles.Count(), [&](int64 index) { visit(tiles[index]); });
}

}  // namespace doppio::detail::kernels::cpu
