/// The CPU engines that reduce over rows, columns and everything.
#pragma once

#include "doppio/kernels/cpu/readers.h"
#include "doppio/kernels/cpu/vectorised.h"
#include "doppio/kernels/dispatch.h"
#include "doppio/kernels/ops/reductions.h"
#include "doppio/runtime/memory.h"
#include "doppio/runtime/threads.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// Merges the upper half of the lanes into the lower, until one is left.
template <class Reducer, int32 kLanes, class State>
DOPPIO_INLINE State Fold(State* lanes) {
  if constexpr (kLanes == 1) {
    return lanes[0];
  } else {
#pragma omp simd
    for (int32 i = 0; i < kLanes / 2; ++i) {
      lanes[i] = Reducer::Merge(lanes[i], lanes[i + kLanes / 2]);
    }
    return Fold<Reducer, kLanes / 2>(lanes);
  }
}

/// The inner loop. Separate lanes let the compiler vectorise without reordering anything.
template <class Reducer, class Term, class... Values>
typename Reducer::State ReducePiece(Term term, int32 n, Values... values) {
  using State = typename Reducer::State;
  constexpr int32 kLanes = 32;
  State lanes[kLanes];
  for (State& lane : lanes) lane = Reducer::Identity();
  int32 j = 0;
  for (; j + kLanes <= n; j += kLanes) {
    (FetchAhead<kLanes>(values, j), ...);
#pragma omp simd
    for (int32 i = 0; i < kLanes; ++i) lanes[i] = Reducer::Merge(lanes[i], term(values[j + i]...));
  }
#pragma omp simd
  for (int32 i = 0; i < n - j; ++i) lanes[i] = Reducer::Merge(lanes[i], term(values[j + i]...));
  return Fold<Reducer, kLanes>(lanes);
}

/// The compiler does not vectorise pairs of a value and a column, so this finds the maximum first,
/// and then its column.
template <class Reducer, class T, class Values, class Indexes>
typename Reducer::State ReducePiece(ops::ArgMax<T> /*term*/, int32 n, Values values,
                                    Indexes indexes) {
  const T peak = ReducePiece<ops::Max<T>>(ops::Max<T>{}, n, values);
  if (peak == -math::kInfinity<T>) return Reducer::Identity();
  const auto if_peak = [peak](T x, Position at) {
    return x == peak ? at.col : math::kHighest<int32>;
  };
  return {peak, ReducePiece<ops::Min<int32>>(if_peak, n, values, indexes)};
}

template <class Reducer, class Term, class... Readers>
typename Reducer::State ReduceSpan(const Term& term, int32 r, int32 col, int32 cols,
                                   Readers&... readers) {
  auto total = Reducer::Identity();
  const auto add_piece = [&](int32 /*c*/, int32 n, auto... values) {
    const auto piece = Vectorised([=] { return ReducePiece<Reducer>(term, n, values...); });
    total = Reducer::Merge(total, piece);
  };
  ForEachPiece(r, col, cols, add_piece, readers...);
  return total;
}

/// Merges the rows of `partials` into its first, in pairs, so that rounding errors grow slowly.
template <class Reducer, class State>
void MergeRows(State* partials, int64 rows, int32 cols) {
  for (int64 step = 1; step < rows; step *= 2) {
    for (int64 r = 0; r + step < rows; r += 2 * step) {
      State* into = partials + r * cols;
      const State* from = into + step * cols;
#pragma omp simd
      for (int32 c = 0; c < cols; ++c) into[c] = Reducer::Merge(into[c], from[c]);
    }
  }
}

/// Merges reduce(tile) over all tiles.
template <class Reducer, class Reduce>
typename Reducer::State ReduceTiles(const Tiling& tiles, Reduce reduce) {
  using State = typename Reducer::State;
  if (tiles.IsOneTile()) return reduce(Tile{0, 0, tiles.whole});
  const Buffer buffer(tiles.Count() * sizeof(State), Host{});
  auto* partials = buffer.As<State>();
  ParallelFor(tiles.Count(), [&](int64 index) { partials[index] = reduce(tiles[index]); });
  MergeRows<Reducer>(partials, tiles.Count(), 1);
  return partials[0];
}

template <class Op, class Finish, class T, class... In>
void Execute(ReduceRowsEngine /*engine*/, const Op& op, const Finish& finish, T* out, Shape shape,
             const In&... in) {
  const Tiling tiles = CutIntoTiles(shape, shape.cols);
  ParallelFor(tiles.Count(), [&](int64 index) {
    const auto reduce_row = [&](int32 r, auto&... readers) {
      finish(ReduceSpan<Op>(op, r, 0, shape.cols, readers...), out + r);
    };
    ForEachRow(tiles[index], reduce_row, in...);
  });
}

template <class Op, class State, class... In>
void Execute(ReduceAllEngine /*engine*/, const Op& op, Total<State> out, Shape shape,
             const In&... in) {
  Tiling tiles = CutIntoTiles(shape, MaxTileCols<In...>(kTaskSize));
  tiles.tile.rows = Smaller(tiles.tile.rows, 1024);  // Bounds the length of a running sum.
  *out.data = ReduceTiles<Op>(tiles, [&](const Tile& tile) {
    State total = Op::Identity();
    const auto add_row = [&](int32 r, auto&... readers) {
      total = Op::Merge(total, ReduceSpan<Op>(op, r, tile.col, tile.shape.cols, readers...));
    };
    ForEachRow(tile, add_row, in...);
    return total;
  });
}

template <class Reducer, class Term, class State, class... Values>
void MergePiece(Term term, State* totals, int32 n, Values... values) {
  constexpr int32 kStep = 32;
  int32 j = 0;
  for (; j + kStep <= n; j += kStep) {
    (FetchAhead<kStep>(values, j), ...);
#pragma omp simd
    for (int32 i = j; i < j + kStep; ++i) totals[i] = Reducer::Merge(totals[i], term(values[i]...));
  }
#pragma omp simd
  for (int32 i = j; i < n; ++i) totals[i] = Reducer::Merge(totals[i], term(values[i]...));
}

template <class Op, class Finish, class T, class... In>
void Execute(ReduceColsEngine /*engine*/, const Op& op, const Finish& finish, T* out, Shape shape,
             const In&... in) {
  using State = typename Op::State;
  constexpr int32 kTileRows = 256;
  constexpr int32 kTileCols = 4 * kPieceCols;
  // A tile's height decides the rounding of a column's sum, so it is fixed. Its width does not, so
  // a matrix of few rows gets tiles narrow enough to give each thread one, in steps of MergePiece.
  const int64 across = CeilDiv(NumThreads(), CeilDiv(shape.rows, kTileRows));
  const int64 share =
      Larger<int64>(CeilDiv(shape.cols, across), kTaskSize / Smaller(shape.rows, kTileRows));
  const auto cols = static_cast<int32>(Smaller<int64>(RoundUp(share, 32), kTileCols));
  const Tiling tiles{shape, {kTileRows, MaxTileCols<In...>(cols)}};
  const int32 rows_down =
      kAnyTransposed<In...> || cols >= shape.cols || cols == kTileCols ? kRowsDown<In...> : 4;
  const Buffer buffer(tiles.Down() * shape.cols * sizeof(State), Host{});
  auto* partials = buffer.As<State>();
  ParallelFor(tiles.Count(), [&](int64 index) {
    const Tile tile = tiles[index];
    const int32 n = tile.shape.cols;
    alignas(64) State totals[kTileCols];
    for (int32 j = 0; j < n; ++j) totals[j] = Op::Identity();
    const auto add_row = [&](int32 r, auto&... readers) {
      const auto add_piece = [&](int32 c, int32 count, auto... values) {
        State* into = totals + (c - tile.col);
        Vectorised([=] { MergePiece<Op>(op, into, count, values...); });
      };
      ForEachPiece(r, tile.col, n, add_piece, readers...);
    };
    Tile rest = tile;
    if constexpr (sizeof...(In) == 1 && (std::is_same_v<In, View<typename In::Value>> && ...)) {
      // With one operand the totals cost as much as the reading, unless they take four rows at
      // once.
      const auto four = [op](auto a, auto b, auto c, auto d) {
        return Op::Merge(Op::Merge(Op::Merge(Op::Merge(Op::Identity(), op(a)), op(b)), op(c)),
                         op(d));
      };
      const auto reader = ReaderOf(in..., rows_down);
      for (; rest.shape.rows >= 4; rest.row += 4, rest.shape.rows -= 4) {
        const auto read = [&](int32 k) { return reader.Read(rest.row + k, tile.col, n); };
        Vectorised([four, into = +totals, n, a = read(0), b = read(1), c = read(2), d = read(3)] {
          MergePiece<Op>(four, into, n, a, b, c, d);
        });
      }
    }
    ForEachRowOf(rest, rows_down, add_row, in...);
    State* partial = partials + int64{tile.row / kTileRows} * shape.cols + tile.col;
    for (int32 j = 0; j < n; ++j) partial[j] = totals[j];
  });
  MergeRows<Op>(partials, tiles.Down(), shape.cols);
  for (int32 c = 0; c < shape.cols; ++c) finish(partials[c], out + c);
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
