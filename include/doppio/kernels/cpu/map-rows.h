/// The MapRows engine on the CPU.
#pragma once

#include "doppio/kernels/cpu/map.h"
#include "doppio/kernels/cpu/reduce.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// The row that a MapRows functor works on. Every pass after the first finds it in the cache.
/// `with_readers(rows_down, f)` calls f(readers...). A long row is cut into tasks.
template <class T, class WithReaders>
struct Row {
  int32 r;
  const View<T>& out;
  WithReaders with_readers;
  mutable int32 passes = 0;

  template <class Reducer, class Term>
  typename Reducer::State Reduce(Reducer /*reducer*/, Term term) const {
    const int32 rows_down = StartPass();
    const auto reduce = [&](const Tile& tile) {
      return with_readers(rows_down, [&](auto&&... readers) {
        return ReduceSpan<Reducer>(term, r, tile.col, tile.shape.cols, readers...);
      });
    };
    return ReduceTiles<Reducer>(Tasks(), reduce);
  }

  /// The row is all one part.
  template <class Reducer, class Term>
  auto ReducePart(Reducer reducer, Term term) const {
    return Reduce(reducer, term);
  }
  template <class Reducer>
  static auto Join(Reducer /*reducer*/, typename Reducer::State whole) {
    return whole;
  }

  /// There is only one thread to agree.
  template <class State>
  static State Agree(State state) {
    return state;
  }

  /// The values wait in the row of `out`.
  template <class Op>
  auto Through(Op op) const {
    Store(op);
    const auto from_out = [this](int32 /*rows_down*/, auto f) { return f(Reader<View<T>>(out)); };
    return Row<T, decltype(from_out)>{r, out, from_out};
  }

  template <class Op>
  void Store(Op op, bool add = false) const {
    const auto sum = [op](T s, auto... values) { return s + op(values...); };
    const InMemory<T> row{out.Row(r), BytesAhead(out, /*rows_down=*/0)};
    const int32 rows_down = StartPass();
    ForEachTile(Tasks(), [&](const Tile& tile) {
      with_readers(rows_down, [&](auto&&... readers) {
        if (!add) return MapSpan(op, row, r, tile.col, tile.shape.cols, readers...);
        Reader<View<T>> old(out);
        MapSpan(sum, row, r, tile.col, tile.shape.cols, old, readers...);
      });
    });
  }

 private:
  /// Later passes leave the memory idle, so they fetch the next row, if it fits the cache.
  int32 StartPass() const { return passes++ > 0 && out.shape.cols <= kTaskSize / 2 ? 1 : 0; }

  Tiling Tasks() const { return {{1, out.shape.cols}, {1, kTaskSize}}; }
};

template <class Op, class T, class... In>
void Execute(MapRowsEngine /*engine*/, const Op& op, const View<T>& out, const In&... in) {
  const auto with_readers = [&](int32 rows_down, auto f) { return f(ReaderOf(in, rows_down)...); };
  ForEachTile(CutIntoTiles(out.shape, out.shape.cols), [&](const Tile& tile) {
    for (int32 r = tile.row; r < tile.row + tile.shape.rows; ++r) {
      op(Row<T, decltype(with_readers)>{r, out, with_readers});
    }
  });
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
