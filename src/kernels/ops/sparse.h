/// Building sparse matrices and multiplying by them. The functors are for ForEach along one row.
///
/// A *row source* has Visit(r, emit), which calls emit(column, value) for each entry of row r.
#pragma once

#include "doppio/kernels/sparse-view.h"
#include "kernels/bisect.h"
#include "kernels/ops/random.h"

namespace doppio::detail::ops {

/// weights[r], or 1, in column indexes[r]; nothing if that is negative.
template <class T>
struct OneHotRows {
  using Value = T;
  const int32* indexes;
  const T* weights;
  template <class Emit>
  DOPPIO_HD void Visit(int32 r, Emit emit) const {
    if (indexes[r] >= 0) emit(indexes[r], weights == nullptr ? T(1) : weights[r]);
  }
};

template <class T>
struct SelectedRows {
  using Value = T;
  const int32* indexes;
  SparseView<T> from;
  template <class Emit>
  DOPPIO_HD void Visit(int32 r, Emit emit) const {
    const int64* range = from.starts + indexes[r];
    for (int64 k = range[0]; k < range[1]; ++k) emit(from.ColOf(k), from.values[k]);
  }
};

template <class T>
struct RandomRows {
  using Value = T;
  int32 cols;
  double zero_probability;
  Uniform<double> uniform;
  Gaussian<T> gaussian;
  template <class Emit>
  DOPPIO_HD void Visit(int32 r, Emit emit) const {
    for (int32 c = 0; c < cols; ++c) {
      if (uniform({r, c}) > zero_probability) emit(c, gaussian({r, c}));
    }
  }
};

/// Writes a source's entries. While `to` has no memory for any, it only counts each row's, into
/// starts[r + 1].
template <class Source>
struct BuildRows {
  Source source;
  SparseView<typename Source::Value> to;
  DOPPIO_HD void operator()(int32 /*row*/, int32 r) const {
    int64 k = to.count == 0 ? 0 : to.starts[r];
    source.Visit(r, [&](int32 c, auto value) {
      if (to.count > 0) to.Put(k, r, c, value);
      ++k;
    });
    if (to.count == 0) to.starts[r + int64{1}] = k;
  }
};

/// `order` sorts the entries of `from` by column.
template <class T>
struct TransposeEntries {
  SparseView<T> to;
  SparseView<T> from;
  const int32* order;
  DOPPIO_HD void operator()(int32 /*r*/, int32 k) const {
    to.Put(k, from.ColOf(order[k]), from.RowOf(order[k]), from.values[order[k]]);
  }
};

/// Sets starts[r + 1] by bisection of the entries.
template <class T>
struct FindRowEnds {
  SparseView<T> s;
  DOPPIO_HD void operator()(int32 /*row*/, int32 r) const {
    s.starts[r + int64{1}] =
        kernels::FirstWhere<int64>(s.count, [&](int64 k) { return s.RowOf(k) > r; });
  }
};

/// An operand: sparse times dense.
template <class T>
struct SparseProduct {
  using Value = T;
  static constexpr bool kIsSumOfRows = true;
  SparseView<T> sparse;
  View<T> dense;

  View<T>& Source() { return dense; }

  template <class Add>
  DOPPIO_HD void ForEachTerm(int32 r, Add add) const {
    const int64* range = sparse.starts + r;
    for (int64 k = range[0]; k < range[1]; ++k) add(sparse.values[k], dense.Row(sparse.ColOf(k)));
  }
};

}  // namespace doppio::detail::ops
