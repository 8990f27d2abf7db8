/// The SumRows and KeepBest engines on the CPU.
#pragma once

#include "doppio/runtime/threads.h"
#include "kernels/similarity/sentences/keep-best.h"
#include "kernels/similarity/sentences/sum-rows.h"

namespace doppio::detail::kernels::cpu {
namespace {

template <class In, class T>
[[gnu::flatten]] void SumTile(const SumRows<In, T> op, int32 first, int32 col) {
  using Op = SumRows<In, T>;
  const int32 rows = Smaller(op.sentences - first, Op::kSentences);
  const int32 cols = Smaller(op.in.shape.cols - col, Op::kCols);
  if (op.symmetric && first + rows <= col) return;
  alignas(64) T sums[Op::kSentences][Op::kCols] = {};
  for (int32 r = 0; r < rows; ++r) {
    for (int64 t = op.starts[first + r]; t < op.starts[first + r + 1]; ++t) {
      const T weight = op.tokens[t].weight;
      const In* in = op.in.Row(op.tokens[t].word) + col;
#pragma omp simd
      for (int32 c = 0; c < cols; ++c) sums[r][c] += weight * in[c];
    }
    if (T* out = op.RowFor(first + r)) {
      const int32 count = op.symmetric ? Smaller(cols, first + r - col + 1) : cols;
      for (int32 c = 0; c < count; ++c) out[col + c] = sums[r][c];
    }
  }
  if (op.transposed.data == nullptr) return;
  for (int32 c = 0; c < cols; ++c) {
    T* out = op.transposed.Row(col + c) + first;
    for (int32 r = op.symmetric ? Larger(col + c - first, 0) : 0; r < rows; ++r)
      out[r] = sums[r][c];
  }
}

template <class In, class T>
void Execute(SumRowsEngine /*engine*/, const SumRows<In, T>& op) {
  constexpr int64 kTaskTiles = 16;
  ShareOut(CeilDiv(op.Tiles(), kTaskTiles), [&](int32 /*worker*/, int64 task) {
    for (int64 t = task * kTaskTiles; t < Smaller((task + 1) * kTaskTiles, op.Tiles()); ++t) {
      SumTile(op, t % op.Down() * op.kSentences, t / op.Down() * op.kCols);
    }
  });
}

template <class T>
void Execute(KeepBestEngine /*engine*/, const KeepBest<T>& op) {
  ParallelFor(op.block.shape.rows, [&](int64 r) {
    Neighbour<T>* heap = op.Heap(r);
    const T* row = op.block.Row(r);
    for (int32 c = 0; c < op.block.shape.cols; ++c) {
      if (row[c] < heap->value || op.IsDiagonal(r, c)) continue;
      op.Offer(heap, {row[c], op.first_col + c});
    }
  });
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
