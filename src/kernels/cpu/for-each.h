/// The ForEach engine on the CPU.
#pragma once

#include "doppio/kernels/cpu/tiling.h"
#include "doppio/runtime/threads.h"
#include "kernels/engines.h"

namespace doppio::detail::kernels::cpu {
namespace {

template <class Op>
[[gnu::flatten]] void VisitTile(Op op, Tile tile) {
  const int32 end = tile.col + tile.shape.cols;
  for (int32 r = tile.row; r < tile.row + tile.shape.rows; ++r) {
#pragma omp simd
    for (int32 c = tile.col; c < end; ++c) op(r, c);
  }
}

/// The tiles are nearly square, since a functor may also read down the columns.
template <class Op>
void Execute(ForEachEngine /*engine*/, const Op& op, Shape shape) {
  const Tiling tiles = CutIntoTiles(shape, Larger(kTaskSize / shape.rows, 2 * kTransposedCols));
  ParallelFor(tiles.Count(), [&](int64 index) { VisitTile(op, tiles[index]); });
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
