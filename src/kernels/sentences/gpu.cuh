#pragma once

#include "doppio/kernels/sentences/keep-best.h"
#include "doppio/kernels/sentences/sum-rows.h"
#include "doppio/runtime/cuda/launch.cuh"

namespace doppio::detail::kernels::cuda {
namespace {

constexpr int32 kSentenceWarps = 8;

/// A warp sums a sentence, and the block turns the tile in shared memory. Stores are marked as
/// streaming, so that they do not push the strip out of L2.
template <class In, class T>
__global__ void __launch_bounds__(32 * kSentenceWarps)
    SumRowsKernel(const gpu::Turn turn, const SumRows<In, T> op) {
  using Op = SumRows<In, T>;
  constexpr int32 kEach = Op::kCols / 32;
  __shared__ T tile[Op::kCols][Op::kSentences + 1];
  turn.Await();
  const int32 lane = threadIdx.x;
  for (int64 t = blockIdx.x; t < op.Tiles(); t += gridDim.x) {
    const auto first = static_cast<int32>(t % op.Down() * Op::kSentences);
    const auto col = static_cast<int32>(t / op.Down() * Op::kCols);
    const int32 rows = Smaller(op.sentences - first, int32{Op::kSentences});
    const int32 cols = Smaller(op.in.shape.cols - col, int32{Op::kCols});
    if (op.symmetric && first + rows <= col) continue;
    for (int32 r = threadIdx.y; r < rows; r += kSentenceWarps) {
      T sums[kEach] = {};
      const Token<T>* tokens = op.tokens + op.starts[first + r];
      const auto count = static_cast<int32>(op.starts[first + r + 1] - op.starts[first + r]);
#pragma unroll 4
      for (int32 i = 0; i < count; ++i) {
        const Token<T> token = tokens[i];
        const In* in = op.in.Row(token.word) + col + lane;
#pragma unroll
        for (int32 j = 0; j < kEach; ++j) {
          if (lane + 32 * j < cols) sums[j] += token.weight * __ldg(in + 32 * j);
        }
      }
      T* out = op.RowFor(first + r);
#pragma unroll
      for (int32 j = 0; j < kEach; ++j) {
        const int32 c = lane + 32 * j;
        tile[c][r] = sums[j];
        if (out != nullptr && c < cols && (!op.symmetric || col + c <= first + r)) {
          __stcs(out + col + c, sums[j]);
        }
      }
    }
    __syncthreads();
    if (op.transposed.data != nullptr) {
      const int32 thread = threadIdx.y * 32 + lane, r = thread % Op::kSentences;
      for (int32 c = thread / Op::kSentences; c < cols; c += 32 * kSentenceWarps / Op::kSentences) {
        if (r < rows && (!op.symmetric || col + c < first + r)) {
          __stcs(op.transposed.Row(col + c) + first + r, tile[c][r]);
        }
      }
    }
    __syncthreads();
  }
}

template <class In, class T>
void Execute(SumRowsEngine /*engine*/, const SumRows<In, T>& op) {
  gpu::Launch(SumRowsKernel<In, T>, {op.Tiles(), dim3(32, kSentenceWarps)}, op);
}

/// A warp reads a row, and the lanes that hold something good take turns at its heap.
template <class T>
__global__ void __launch_bounds__(32 * kSentenceWarps)
    KeepBestKernel(const gpu::Turn turn, const KeepBest<T> op) {
  constexpr int32 kEach = 8;
  turn.Await();
  const auto r = static_cast<int32>(blockIdx.x * kSentenceWarps + threadIdx.y);
  if (r >= op.block.shape.rows) return;
  Neighbour<T>* heap = op.Heap(r);
  const int32 cols = op.block.shape.cols;
  Neighbour<T> worst = heap[0];
  for (int64 first = 0; first < cols; first += 32 * kEach) {
    T values[kEach];
#pragma unroll
    for (int32 j = 0; j < kEach; ++j) {
      values[j] = op.block.Row(r)[Smaller<int64>(first + 32 * j + threadIdx.x, cols - 1)];
    }
#pragma unroll
    for (int32 j = 0; j < kEach; ++j) {
      const int64 c = first + 32 * j + threadIdx.x;
      const Neighbour<T> own{values[j], static_cast<int32>(op.first_col + c)};
      uint32 lanes = __ballot_sync(~0U, c < cols && !op.IsDiagonal(r, c) && own.Beats(worst));
      if (lanes == 0) continue;
      for (; lanes != 0; lanes &= lanes - 1) {
        __syncwarp();
        if (static_cast<int32>(threadIdx.x) == __ffs(lanes) - 1) op.Offer(heap, own);
      }
      __syncwarp();
      worst = heap[0];
    }
  }
}

template <class T>
void Execute(KeepBestEngine /*engine*/, const KeepBest<T>& op) {
  gpu::Launch(KeepBestKernel<T>,
              {CeilDiv(op.block.shape.rows, kSentenceWarps), dim3(32, kSentenceWarps)}, op);
}

}  // namespace
}  // namespace doppio::detail::kernels::cuda
