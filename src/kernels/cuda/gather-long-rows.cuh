/// Map from IndexedCols of floats, where a row is too long for shared memory. Each scattered read
/// would then fetch a sector of 32 bytes to use 4. So the rows are first transposed, which makes a
/// column's elements adjacent. That pays only if the indexes are scattered, which the GPU alone can
/// see: both ways are queued, and the kernels of one do nothing.
#pragma once

#include "doppio/kernels/cuda/map.cuh"
#include "kernels/indexed-operands.h"
#include "kernels/ops/elementwise.h"
#include "runtime/gpu.h"

namespace doppio::detail {

/// columns(indexes[c], r), or 0 for a negative index.
struct PickedColumns {
  using Value = float;
  View<float> columns;
  const int32* indexes;
};

template <>
inline constexpr bool kIsTransposed<PickedColumns> = true;

namespace kernels::cuda {

/// As for a Transposed operand.
template <int N>
DOPPIO_DEVICE auto Load(const PickedColumns& operand, const TileSpots& spots) {
  static_assert(N == kTileRows);
  Array<Pack<float, N>, kTileRows> packs;
  const Spot top = spots.at[0];
#pragma unroll
  for (int i = 0; i < N; ++i) {
    const int32 index = operand.indexes[top.col + (i < top.valid ? i : 0)];
    const Pack<float, N> run = LoadPack<N>(operand.columns.Row(Larger(index, 0)) + top.row);
#pragma unroll
    for (int j = 0; j < N; ++j) packs.at[j].at[i] = index < 0 ? 0 : run.at[j];
  }
  return packs;
}

/// Whether most of a sample of the indexes lie far from the one before. All blocks agree.
struct ScatterTest {
  const int32* indexes;
  int32 count;

  DOPPIO_DEVICE bool IsScattered() const {
    constexpr int32 kNear = 64;
    const int64 at = int64{count - 2} * (threadIdx.x % kWarp) / kWarp + threadIdx.x % 2;
    const int64 step = int64{indexes[at + 1]} - indexes[at];
    const bool is_far = Smaller(indexes[at], indexes[at + 1]) >= 0 && Larger(step, -step) > kNear;
    return __popc(__ballot_sync(kAllLanes, is_far)) > kWarp * 3 / 4;
  }
};

template <int N, class Plan, class Op, class... In>
__global__ void __launch_bounds__(kBlockThreads)
    MapIfKernel(const gpu::Dependency dependency, const ScatterTest test, const bool scattered,
                const Plan plan, const Op op, const View<float> out, In... in) {
  dependency.Await();
  if (test.IsScattered() == scattered) MapBlocks<N>(plan, op, out, in...);
}

/// Its grid is small, so that doing nothing takes little time.
template <class Op, class... In>
void MapIf(ScatterTest test, bool scattered, const Op& op, const View<float>& out,
           const In&... in) {
  constexpr int kWidth = 4, kMostBlocks = 4096;
  const auto plan = PlanFor<In...>(out.shape, kWidth, kMapPacks<kWidth>);
  gpu::Launch(MapIfKernel<kWidth, std::remove_const_t<decltype(plan)>, Op, In...>,
              {BlocksWithEqualIterations(plan.blocks, kMostBlocks), kBlockThreads}, test, scattered,
              plan, op, out, in...);
}

/// Returns false, and does nothing, if the plain way is better or memory is short.
template <class Op, class... Before>
bool GatherByTransposing(const Op& op, const View<float>& out, const IndexedCols<float>& source,
                         const Before&... before) {
  constexpr int32 kFewestRows = 32, kMostRows = 64, kFewestCols = 1 << 18;
  constexpr int64 kMostBytes = int64{512} << 20;
  const auto [rows, cols] = source.matrix.shape;
  const int32 band = Smaller<int64>(RoundUp(rows, kFewestRows), kMostRows);
  const int64 bytes = int64{cols} * band * sizeof(float);
  if (rows < kFewestRows || cols < kFewestCols || out.shape.cols < cols / 4 * 3 ||
      bytes > kMostBytes ||
      !(out.IsAligned(4) && source.matrix.IsAligned(4) && (before.IsAligned(4) && ...))) {
    return false;
  }
  const std::optional<Buffer> scratch = gpu::TryToTake(bytes);
  if (!scratch) return false;
  const ScatterTest test{source.indexes, out.shape.cols};
  MapIf(test, /*scattered=*/false, op, out, before..., source);
  for (int32 first = 0, count = 0; first < rows; first += count) {
    count = Smaller(band, rows - first);
    const auto part = [&](const View<float>& a) {
      return View<float>{a.Row(first), {count, a.shape.cols}, a.stride};
    };
    const View<float> columns{scratch->As<float>(), {cols, count}, band};
    MapIf(test, /*scattered=*/true, ops::Copy{}, columns, Transposed<float>{part(source.matrix)});
    MapIf(test, /*scattered=*/true, op, part(out), part(before)...,
          PickedColumns{columns, source.indexes});
  }
  return true;
}

}  // namespace kernels::cuda
}  // namespace doppio::detail
