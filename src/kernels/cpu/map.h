#pragma once

#include "doppio/kernels/cpu/readers.h"
#include "doppio/kernels/engines.h"
#include "doppio/runtime/threads.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// The inner loop. `out` may be one of the inputs, but overlaps none in any other way.
template <class Op, class T, class... Values>
[[gnu::flatten]] void MapPiece(Op op, T* out, int32 n, Values... values) {
#pragma omp simd
  for (int32 j = 0; j < n; ++j) out[j] = static_cast<T>(op(values[j]...));
}

template <class Op, class T, class... Readers>
void MapSpan(const Op& op, T* row, int32 r, int32 col, int32 cols, Readers&... readers) {
  ForEachPiece(
      r, col, cols, [&](int32 c, int32 n, auto... values) { MapPiece(op, row + c, n, values...); },
      readers...);
}

template <class Op, class Out, class... In>
void Execute(MapEngine /*engine*/, const Op& op, const Out& out, const In&... in) {
  // A scatter is cut by columns alone, so rows with the same target reach it in order.
  const Tiling tiles = Out::kMayLackRows ? Tiling{out.shape, {out.shape.rows, kPieceCols / 2}}
                                         : CutIntoTiles(out.shape, MaxTileCols<In...>(kTaskSize));
  ParallelFor(tiles.Count(), [&](int64 index) {
    const Tile tile = tiles[index];
    const auto map_row = [&](int32 r, auto&... readers) {
      if (auto* row = out.Row(r)) MapSpan(op, row, r, tile.col, tile.shape.cols, readers...);
    };
    ForEachRow(tile, map_row, in...);
  });
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
