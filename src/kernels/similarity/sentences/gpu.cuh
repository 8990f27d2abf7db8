/// The SumRows and KeepBest engines on the GPU.
#pragma once

#include "doppio/kernels/cuda/packs.cuh"
#include "kernels/similarity/sentences/keep-best.h"
#include "kernels/similarity/sentences/sum-rows.h"

namespace doppio::detail::kernels::cuda {
namespace {

constexpr int32 kSentenceWarps = 4;

/// A lane's columns of one sentence's sum, with the rows of kTogether tokens on their way at once.
template <bool kWhole, int32 kTogether, class In, class T, int32 kEach>
DOPPIO_DEVICE void SumSentence(const SumRows<In, T>& op, int32 sentence, int32 col, int32 cols,
                               T (&sums)[kEach]) {
  const int32 lane = threadIdx.x;
  const Token<T>* tokens = op.tokens + op.starts[sentence];
  const auto count = static_cast<int32>(op.starts[sentence + 1] - op.starts[sentence]);
  const In* strip = op.in.data + col + lane;
  for (int32 i = 0; i < count; i += kTogether) {
    Token<T> own[kTogether];
    In values[kTogether][kEach];
#pragma unroll
    for (int32 t = 0; t < kTogether; ++t) own[t] = tokens[Smaller(i + t, count - 1)];
#pragma unroll
    for (int32 t = 0; t < kTogether; ++t) {
      const In* row = strip + int64{own[t].word} * static_cast<int32>(op.in.stride);
#pragma unroll
      for (int32 j = 0; j < kEach; ++j) {
        values[t][j] = i + t < count && (kWhole || lane + 32 * j < cols) ? __ldg(row + 32 * j) : 0;
      }
    }
#pragma unroll
    for (int32 t = 0; t < kTogether; ++t) {
#pragma unroll
      for (int32 j = 0; j < kEach; ++j) {
        if (i + t < count) sums[j] += own[t].weight * values[t][j];
      }
    }
  }
}

/// A warp that is free takes the tile's next sentence, and the block transposes the tile in shared
/// memory. Stores are marked as streaming, so that they do not push the strip out of L2.
template <class In, class T>
__global__ void __launch_bounds__(32 * kSentenceWarps)
    SumRowsKernel(const gpu::Dependency dependency, const SumRows<In, T> op) {
  using Op = SumRows<In, T>;
  constexpr int32 kEach = Op::kCols / 32;
  __shared__ T tile[Op::kCols][Op::kSentences + 1];
  __shared__ int32 next;
  dependency.Await();
  const int32 lane = threadIdx.x, thread = threadIdx.y * 32 + lane;
  const auto down = static_cast<uint32>(op.Down());
  const int32 first = blockIdx.x % down * Op::kSentences, col = blockIdx.x / down * Op::kCols;
  const int32 rows = Smaller(op.sentences - first, int32{Op::kSentences});
  const int32 cols = Smaller(op.in.shape.cols - col, int32{Op::kCols});
  if (op.symmetric && first + rows <= col) return;
  if (thread == 0) next = kSentenceWarps;
  __syncthreads();
  for (int32 r = threadIdx.y; r < rows;
       r = __shfl_sync(kAllLanes, lane == 0 ? atomicAdd(&next, 1) : 0, 0)) {
    T sums[kEach] = {};
    cols == Op::kCols ? SumSentence<true, 2>(op, first + r, col, cols, sums)
                      : SumSentence<false, 1>(op, first + r, col, cols, sums);
    T* out = op.RowFor(first + r);
    const int32 end = op.symmetric ? Smaller(cols, first + r - col + 1) : cols;
#pragma unroll
    for (int32 j = 0; j < kEach; ++j) {
      const int32 c = lane + 32 * j;
      tile[c][r] = sums[j];
      if (out != nullptr && c < end) __stcs(out + col + c, sums[j]);
    }
  }
  __syncthreads();
  constexpr int32 kStep = 32 * kSentenceWarps / Op::kSentences;
  const int32 r = thread % Op::kSentences;
  if (op.transposed.data == nullptr || r >= rows) return;
  const int32 end = op.symmetric ? Smaller(cols, first + r - col) : cols;
  for (int32 c = thread / Op::kSentences; c < end; c += kStep) {
    __stcs(op.transposed.Row(col + c) + first + r, tile[c][r]);
  }
}

/// No GPU holds the sums of 2^31 tiles, so each has a block.
template <class In, class T>
void Execute(SumRowsEngine /*engine*/, const SumRows<In, T>& op) {
  gpu::Launch(SumRowsKernel<In, T>, {op.Tiles(), dim3(32, kSentenceWarps)}, op);
}

/// A warp reads a row, and the lanes that hold something good offer it to the row's heap one by
/// one.
template <class T>
__global__ void __launch_bounds__(32 * kSentenceWarps)
    KeepBestKernel(const gpu::Dependency dependency, const KeepBest<T> op) {
  constexpr int32 kEach = 8;
  dependency.Await();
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
      uint32 lanes = __ballot_sync(kAllLanes, c < cols && !op.IsDiagonal(r, c) && own.Beats(worst));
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
