/// The Map engine on the CPU.
#pragma once

#include "doppio/kernels/cpu/readers.h"
#include "doppio/kernels/cpu/vectorised.h"
#include "doppio/kernels/dispatch.h"
#include "doppio/runtime/threads.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// The inner loop. `out` may be one of the inputs, but overlaps none in any other way.
template <class Op, class T, class... Values>
void MapPiece(Op op, InMemory<T> out, int32 n, Values... values) {
  constexpr int32 kStep = 32;
  int32 j = 0;
  for (; j + kStep <= n; j += kStep) {
    FetchAhead<kStep>(out, j);
    (FetchAhead<kStep>(values, j), ...);
#pragma omp simd
    for (int32 i = j; i < j + kStep; ++i) out[i] = static_cast<T>(op(values[i]...));
  }
#pragma omp simd
  for (int32 i = j; i < n; ++i) out[i] = static_cast<T>(op(values[i]...));
}

template <class Op, class T, class... Readers>
void MapSpan(const Op& op, InMemory<T> row, int32 r, int32 col, int32 cols, Readers&... readers) {
  ForEachPiece(
      r, col, cols,
      [&](int32 c, int32 n, auto... values) {
        const InMemory<T> piece{row.data + c, row.ahead};
        Vectorised([=] { MapPiece(op, piece, n, values...); });
      },
      readers...);
}

template <class Op, class Out, class... In>
void Execute(MapEngine /*engine*/, const Op& op, const Out& out, const In&... in) {
  // A scatter is cut by columns alone, so rows with the same target reach it in order.
  Tiling tiles = Out::kMayLackRows ? Tiling{out.shape, {out.shape.rows, kPieceCols / 2}}
                                   : CutIntoTiles(out.shape, MaxTileCols<In...>(kTaskSize));
  // Sums of rows share their terms, of which a narrow strip stays in L2.
  if ((kIsSumOfRows<In> || ...))
    tiles = CutIntoTiles(out.shape, 1024 / sizeof(*out.Row(0)), 2 * kTaskSize);
  ParallelFor(tiles.Count(), [&](int64 index) {
    const Tile tile = tiles[index];
    const auto map_row = [&](int32 r, auto&... readers) {
      const InMemory<typename Out::Value> row{out.Row(r), BytesAhead(out, kRowsDown<In...>)};
      if (row.data != nullptr) MapSpan(op, row, r, tile.col, tile.shape.cols, readers...);
    };
    ForEachRow(tile, map_row, in...);
  });
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
