#include "doppio/kernels/cuda/packs.cuh"
#include "doppio/kernels/ops/reductions.h"
#include "kernels/cuda/product-plan.h"
#include "kernels/gemm.h"

namespace doppio::detail::kernels::cuda {
namespace {

/// A thread computes a square of kSide by kSide. A tile has too few of those to keep a block busy,
/// so each is shared by kSlices threads, which split the inner dimension.
constexpr int kSide = 4;
constexpr int kSquaresAcross = kProductTile / kSide;
constexpr int kSlices = kBlockThreads / (kSquaresAcross * kSquaresAcross);
constexpr int kSliceDepth = kProductStep / kSlices;
constexpr int kLoads = kProductTile * kProductStep / kBlockThreads;

/// A step's piece of a factor, as [inner][outer]. The padding spreads its rows over the banks.
template <class T>
struct alignas(sizeof(T) * kSide) Stage {
  T at[kProductStep][kProductTile + kSide];
};

/// op(a), or the transpose of op(b), indexed by (outer, inner).
template <class T>
struct Factor {
  View<T> view;
  bool inner_is_col;

  /// The k-th element that this thread moves. A warp takes 8 adjacent elements of 4 rows: whole
  /// sectors, and few bank conflicts either way round.
  DOPPIO_DEVICE Position PositionOf(int k) const {
    const int patch = static_cast<int>(threadIdx.x) / kWarp + k * (kBlockThreads / kWarp);
    const int lane = static_cast<int>(threadIdx.x) % kWarp;
    const auto position = [&](int patches_across) {
      return Position{patch / patches_across * 4 + lane / 8, patch % patches_across * 8 + lane % 8};
    };
    return inner_is_col ? position(kProductStep / 8) : position(kProductTile / 8);
  }

  DOPPIO_DEVICE Array<T, kLoads> Fetch(int32 outer, int32 inner) const {
    Array<T, kLoads> values;
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      const int32 r = PositionOf(k).row + (inner_is_col ? outer : inner);
      const int32 c = PositionOf(k).col + (inner_is_col ? inner : outer);
      values.at[k] = r < view.shape.rows && c < view.shape.cols ? view.Row(r)[c] : T(0);
    }
    return values;
  }

  DOPPIO_DEVICE void Put(const Array<T, kLoads>& values, Stage<T>* stage) const {
#pragma unroll
    for (int k = 0; k < kLoads; ++k) {
      const auto [r, c] = PositionOf(k);
      stage->at[inner_is_col ? c : r][inner_is_col ? r : c] = values.at[k];
    }
  }
};

/// Each `part` of the inner dimension has blocks of its own, and its result lies below the last's.
template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    SmallGemmKernel(const gpu::Dependency dependency, const T alpha, const Factor<T> a,
                    const Factor<T> b, const int32 inner, const int32 part, const T beta,
                    const View<T> c) {
  __shared__ union {
    Stage<T> stages[2];
    T partials[kSlices][kProductTile][kProductTile];
  } shared;
  const auto across = static_cast<uint32>(CeilDiv(c.shape.cols, kProductTile));
  const auto down = static_cast<uint32>(CeilDiv(c.shape.rows, kProductTile));
  const auto layer = static_cast<int32>(blockIdx.x / across / down);
  const int32 first = layer * part;
  const auto top = static_cast<int32>(blockIdx.x / across % down * kProductTile);
  const auto left = static_cast<int32>(blockIdx.x % across * kProductTile);
  const uint32 col = threadIdx.x % kSquaresAcross * kSide;
  const uint32 row = threadIdx.x / kSquaresAcross % kSquaresAcross * kSide;
  const uint32 slice = threadIdx.x / (kSquaresAcross * kSquaresAcross);

  dependency.Await();
  T sums[kSide][kSide] = {};
  Array<T, kLoads> next_a = a.Fetch(top, first);
  Array<T, kLoads> next_b = b.Fetch(left, first);
  for (int32 done = first; done < Smaller(first + part, inner); done += kProductStep) {
    a.Put(next_a, &shared.stages[0]);
    b.Put(next_b, &shared.stages[1]);
    __syncthreads();
    next_a = a.Fetch(top, done + kProductStep);  // In flight during the sums.
    next_b = b.Fetch(left, done + kProductStep);
#pragma unroll
    for (int k = 0; k < kSliceDepth; ++k) {
      const auto x = LoadPack<kSide>(&shared.stages[0].at[slice * kSliceDepth + k][row]);
      const auto y = LoadPack<kSide>(&shared.stages[1].at[slice * kSliceDepth + k][col]);
#pragma unroll
      for (int i = 0; i < kSide * kSide; ++i) {
        sums[i / kSide][i % kSide] += x.at[i / kSide] * y.at[i % kSide];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < kSide * kSide; ++i) {
    shared.partials[slice][row + i / kSide][col + i % kSide] = sums[i / kSide][i % kSide];
  }
  __syncthreads();
  const int j = static_cast<int>(threadIdx.x) % kProductTile;
#pragma unroll
  for (int k = 0; k < kProductTile; k += kBlockThreads / kProductTile) {
    const int i = k + static_cast<int>(threadIdx.x) / kProductTile;
    T sum = 0;
#pragma unroll
    for (int s = 0; s < kSlices; ++s) sum += shared.partials[s][i][j];
    if (top + i < c.shape.rows && left + j < c.shape.cols) {
      ops::Blend<T>{alpha, beta}(sum, c.Row(layer * c.shape.rows + top + i) + left + j);
    }
  }
}

template <class T>
__global__ void __launch_bounds__(kBlockThreads)
    SumPartsKernel(const gpu::Dependency dependency, const T* parts, const int32 count,
                   const ops::Blend<T> blend, const View<T> c) {
  const int32 size = c.shape.rows * c.shape.cols;
  const auto i = static_cast<int32>(blockIdx.x * kBlockThreads + threadIdx.x);
  dependency.Await();
  if (i >= size) return;
  double sum = 0;  // There may be hundreds, whose roundings would add up.
#pragma unroll 8
  for (int32 k = 0; k < count; ++k) sum += parts[k * size + i];
  blend(static_cast<T>(sum), c.Row(i / c.shape.cols) + i % c.shape.cols);
}

}  // namespace

template <class T>
void SmallGemm(const Product<T>& product, int32 part) {
  const Shape shape = product.c.shape;
  const int32 inner = product.Inner();
  const auto multiply = [&](int32 length, T alpha, T beta, const View<T>& c) {
    gpu::Launch(SmallGemmKernel<T>, {CeilDiv(inner, length) * ProductTiles(shape), kBlockThreads},
                alpha, Factor<T>{product.a, !product.transpose_a},
                Factor<T>{product.b, product.transpose_b}, inner, length, beta, c);
  };
  const auto count = static_cast<int32>(CeilDiv(inner, part));
  const std::optional<Buffer> parts =
      count > 1 ? gpu::TryToTake(sizeof(T) * count * shape.Size()) : std::nullopt;
  if (!parts) return multiply(inner, product.alpha, product.beta, product.c);
  multiply(part, 1, 0, {parts->As<T>(), shape, shape.cols});
  gpu::Launch(SumPartsKernel<T>, {CeilDiv(shape.Size(), kBlockThreads), kBlockThreads},
              parts->As<T>(), count, ops::Blend<T>{product.alpha, product.beta}, product.c);
}

template void SmallGemm(const Product<float>&, int32);
template void SmallGemm(const Product<double>&, int32);

}  // namespace doppio::detail::kernels::cuda
