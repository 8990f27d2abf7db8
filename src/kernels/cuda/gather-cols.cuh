/// Map from IndexedCols. In global memory a warp's scattered reads take a cycle each; so a block
/// first copies the row into shared memory, which serves about nine a cycle.
#pragma once

#include "doppio/kernels/cuda/map.cuh"
#include "doppio/kernels/cuda/span.cuh"
#include "kernels/cuda/gather-long-rows.cuh"
#include "kernels/indexed-operands.h"
#include "kernels/ops/elementwise.h"

namespace doppio::detail::kernels::cuda {

/// A block for each row. The operands are `before`, and then `source`.
template <int N, class Op, class T, class... Before>
__global__ void __launch_bounds__(kMaxRowGroup)
    GatherColsKernel(const gpu::Dependency dependency, const int32 ahead, const Op op,
                     const View<T> out, const IndexedCols<T> source, Before... before) {
  dependency.Await();
  extern __shared__ Pack<uint32, 4> shared_row[];
  const View<T> staged{reinterpret_cast<T*>(shared_row), source.matrix.shape, 0};
  const auto row = static_cast<int32>(blockIdx.x);
  const Span whole{row, 0, static_cast<uint32>(staged.shape.cols)};
  whole.FetchAhead(source.matrix, ahead);
  whole.Stream<N>(
      [&](Spot spot, const auto& pack) { StoreMapped<N>(ops::Copy{}, staged, spot, pack); },
      source.matrix);
  __syncthreads();
  Span{row, 0, static_cast<uint32>(out.shape.cols)}.Stream<1>(
      [&](Spot spot, const auto&... packs) { StoreMapped<1>(op, out, spot, packs...); }, before...,
      IndexedCols<T>{staged, source.indexes});
}

/// Returns false, and does nothing, if the plain way is better or the row does not fit.
template <class Op, class T, class... Before>
bool GatherInSharedMemory(const Op& op, const View<T>& out, const IndexedCols<T>& source,
                          const Before&... before) {
  constexpr size_t kMinBytes = 2048;  // Below that a warp's reads fall into a few cache lines.
  constexpr int32 kColsPerThread = 16;
  const Shape shape = source.matrix.shape;
  const size_t bytes = RoundUp(shape.cols * sizeof(T), sizeof(Pack<uint32, 4>));
  if (bytes < kMinBytes || out.shape.cols < shape.cols / 4) return false;
  bool fits = false;
  const auto launch = [&](auto width) {
    const auto kernel = GatherColsKernel<width(), Op, T, Before...>;
    static const size_t kMaxBytes = gpu::AllowAllSharedMemory(kernel);
    fits = bytes <= kMaxBytes;
    if (!fits) return;
    const int32 row_group =
        PlanRows(shape.rows, Larger(shape.cols, out.shape.cols), 1, kColsPerThread).row_group;
    gpu::Launch(kernel, {shape.rows, dim3(row_group), bytes}, RowsToLookAhead(shape, sizeof(T)), op,
                out, source, before...);
  };
  WithWidth(launch, source.matrix);
  return fits;
}

template <class Op, class T, class... Before>
void GatherCols(const Op& op, const View<T>& out, const IndexedCols<T>& source,
                const Before&... before) {
  if (GatherInSharedMemory(op, out, source, before...)) return;
  if constexpr (std::is_same_v<T, float>) {
    if (GatherByTransposing(op, out, source, before...)) return;
  }
  WithWidth([&](auto width) { LaunchMap<width()>(op, out, before..., source); }, out, before...);
}

template <class Op, class T>
void Execute(MapEngine /*engine*/, const Op& op, const View<T>& out, const IndexedCols<T>& source) {
  GatherCols(op, out, source);
}

template <class Op, class T>
void Execute(MapEngine /*engine*/, const Op& op, const View<T>& out, const View<T>& before,
             const IndexedCols<T>& source) {
  GatherCols(op, out, source, before);
}

}  // namespace doppio::detail::kernels::cuda
