#pragma once

#include "doppio/kernels/cpu/map.h"
#include "doppio/kernels/cpu/reduce.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// The row that a MapRows functor works on. Every pass after the first finds it in the cache.
/// `with_readers(f)` calls f(readers...).
template <class T, class WithReaders>
struct Row {
  int32 r;
  const View<T>& out;
  WithReaders with_readers;

  template <class Reducer, class Term>
  typename Reducer::State Reduce(Reducer /*reducer*/, Term term) const {
    return with_readers([&](auto&... readers) {
      return ReduceSpan<Reducer>(term, r, 0, out.shape.cols, readers...);
    });
  }

  template <class Op>
  void Store(Op op, bool add = false) const {
    with_readers([&](auto&... readers) {
      if (!add) return MapSpan(op, out.Row(r), r, 0, out.shape.cols, readers...);
      Reader<View<T>> old(out);
      const auto sum = [op](T s, auto... values) { return s + op(values...); };
      MapSpan(sum, out.Row(r), r, 0, out.shape.cols, old, readers...);
    });
  }
};

template <class Op, class T, class... In>
void Execute(MapRowsEngine /*engine*/, const Op& op, const View<T>& out, const In&... in) {
  const Tiling tiles = CutIntoTiles(out.shape, out.shape.cols);
  ParallelFor(tiles.Count(), [&](int64 index) {
    const auto map_row = [&](int32 r, auto&... readers) {
      const auto with_readers = [&](auto f) { return f(readers...); };
      op(Row<T, decltype(with_readers)>{r, out, with_readers});
    };
    ForEachRow(tiles[index], map_row, in...);
  });
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
