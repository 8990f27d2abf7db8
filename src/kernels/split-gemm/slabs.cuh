/// The first kernel of a split product, which splits factors into slabs.
#pragma once

#include "kernels/split-gemm/halves.cuh"
#include "kernels/split-gemm/job.h"

namespace doppio::detail::kernels::split {

/// A row of a slab has four threads, each with two runs of 8 floats.
inline constexpr int kThreadsForRow = 4;
inline constexpr int kRun = 8;
using Run = cuda::Pack<float, kRun>;

/// Of each 16 rows of a slab, the tensor cores give a thread 2 that lie 8 apart if it is of L, and
/// 2 pairs that lie 8 apart if it is of R. In this order those are adjacent in the result.
DOPPIO_DEVICE uint32 SlabRow(uint32 row, bool of_left) {
  return row / 16 * 16 +
         (of_left ? row % 2 * 8 + row % 16 / 2 : row % 4 / 2 * 8 + row % 16 / 4 * 2 + row % 2);
}

/// The first `valid` floats from (outer, inner) on, and then zeros.
DOPPIO_DEVICE Run LoadRun(const Factor& factor, const float* data, int64 outer, int64 inner,
                          int32 valid) {
  const int64 stride = factor.view.stride;
  const float* first =
      data + (factor.inner_is_col ? outer * stride + inner : inner * stride + outer);
  if (factor.inner_is_col && factor.IsAligned(data) && valid >= kRun) {
    const float4 a = reinterpret_cast<const float4*>(first)[0];
    const float4 b = reinterpret_cast<const float4*>(first)[1];
    return {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
  }
  const int64 gap = factor.inner_is_col ? 1 : stride;
  Run run;
#pragma unroll
  for (int i = 0; i < kRun; ++i) run.at[i] = i < valid ? first[i * gap] : 0;
  return run;
}

/// The sizes of some floats. NaN is passed over, since its halves are NaN too.
struct Range {
  float largest = 0;
  float least = INFINITY;
  uint32 least_non_zero = ~0U;

  DOPPIO_DEVICE void Add(float x) {
    largest = fmaxf(largest, fabsf(x));
    least = fminf(least, fabsf(x));
    least_non_zero = Smaller(least_non_zero, NonZeroKey(x));
  }

  DOPPIO_DEVICE Range OfWarp() const {
    return {__uint_as_float(__reduce_max_sync(cuda::kAllLanes, __float_as_uint(largest))),
            __uint_as_float(__reduce_min_sync(cuda::kAllLanes, __float_as_uint(least))),
            __reduce_min_sync(cuda::kAllLanes, least_non_zero)};
  }

  DOPPIO_DEVICE Range OfBlock() const {
    __shared__ cuda::Pack<uint32, 4> shared[cuda::kWarp];
    const uint32 lane = threadIdx.x % cuda::kWarp;
    const Range warp = OfWarp();
    if (lane == 0) reinterpret_cast<Range&>(shared[threadIdx.x / cuda::kWarp]) = warp;
    __syncthreads();
    return (lane < blockDim.x / cuda::kWarp ? reinterpret_cast<Range&>(shared[lane]) : Range{})
        .OfWarp();
  }

  DOPPIO_DEVICE SlabKind Kind() const {
    const int32 exponent = ScaleExponent(largest);
    if (exponent < kLeastScaleExponent || exponent > kMostScaleExponent) return kBits;
    if (IsTiny(least_non_zero, exponent)) return kBits;
    return least * kDenseRange >= largest ? kDense : kHalves;
  }
};

struct SlabSource {
  Factor factor;
  Slabs slabs;
};

/// A block for each slab, first those of R.
static __global__ void __launch_bounds__(kThreadsForRow* kMaxWidth, 2)
    SlabKernel(const gpu::Dependency dependency,
               const __grid_constant__ cuda::Array<SlabSource, 2> sources,
               const uint32 right_count) {
  const bool of_left = blockIdx.x >= right_count;
  const auto& [factor, slabs] = sources.at[of_left ? 0 : 1];
  const uint32 index = blockIdx.x - (of_left ? right_count : 0);
  const uint32 row = threadIdx.x / kThreadsForRow;
  const int64 outer = int64{index / slabs.steps % slabs.tiles} * slabs.width + row;
  const auto [outers, inners] = Sides(factor.view.shape, !factor.inner_is_col);
  const auto offset_of = [](int r) {
    return (r * kThreadsForRow + threadIdx.x % kThreadsForRow) * kRun;
  };

  dependency.Await();
  const float* data = factor.Data(static_cast<int32>(index / slabs.steps / slabs.tiles));
  __builtin_assume(__isGlobal(data));
  Run runs[2];
  int32 valid[2];
#pragma unroll
  for (int r = 0; r < 2; ++r) {
    const auto inner = static_cast<int32>(index % slabs.steps * kStep + offset_of(r));
    valid[r] = row < slabs.width && outer < outers ? inners - inner : 0;
    runs[r] = LoadRun(factor, data, outer, inner, valid[r]);
  }
  Range range;
#pragma unroll
  for (int i = 0; i < 2 * kRun; ++i) {
    if (i % kRun < valid[i / kRun]) range.Add(runs[i / kRun].at[i % kRun]);
  }
  range = range.OfBlock();
  const SlabHeader header =
      SlabHeader::Of(range.Kind(), ScaleExponent(range.largest), range.least_non_zero);

  if (row >= slabs.width) return;
  char* const slab = slabs.data + int64{index} * SlabBytes(slabs.width);
  const int32 plane = PlaneBytes(slabs.width);
#pragma unroll
  for (int r = 0; r < 2; ++r) {
    cuda::Pack<uint32, kRun / 2> high, low;
#pragma unroll
    for (int i = 0; i < kRun / 2; ++i) {
      const float2 x = {runs[r].at[2 * i], runs[r].at[2 * i + 1]};
      const Halves halves =
          header.kind == kBits ? SplitBits(x) : Split(x, PowerOf2(-header.exponent));
      high.at[i] = halves.high;
      low.at[i] = halves.low;
    }
    char* const to = slab + Swizzled(SlabRow(row, of_left), 2 * offset_of(r));
    *reinterpret_cast<decltype(high)*>(to) = high;
    *reinterpret_cast<decltype(low)*>(to + plane) = low;
  }
  if (threadIdx.x == 0) *reinterpret_cast<SlabHeader*>(slab + 2 * plane) = header;
}

}  // namespace doppio::detail::kernels::split
