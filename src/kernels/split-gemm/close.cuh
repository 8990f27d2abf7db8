/// The end of a split product: each sum is closed, by a Blend or a LayerEnd, and stored.
#pragma once

#include <cmath>

#include "kernels/gemm.h"
#include "kernels/split-gemm/hopper.cuh"
#include "kernels/split-gemm/job.h"

namespace doppio::detail::kernels::split {

/// The threads of a block that have sums.
inline constexpr int kMultipliers = 2 * kWarpgroup;

/// Of each group of 16 rows of R a thread has 4 adjacent ones, for 2 adjacent rows of L.
inline constexpr int kGroupRows = 16;
inline constexpr int kGroupSums = 8;

/// Where a thread's first four sums of a part wait. The next four lie kMultipliers further on.
DOPPIO_DEVICE float4* PartialSums(const Job& job, uint32 part_index, uint32 thread) {
  return reinterpret_cast<float4*>(job.partial_sums) +
         (part_index * (job.right.width / 8) * kMultipliers + thread);
}

// Sums are closed in two stages: Begin, which goes by their columns, and Finish, which may need an
// older value. That lies at OldAt, and is 0 unless NeedsOld.

DOPPIO_DEVICE bool NeedsOld(const Blend& blend) { return blend.beta != 0; }
DOPPIO_DEVICE bool NeedsOld(const LayerEnd& end) { return end.bypass.data != nullptr; }

DOPPIO_DEVICE const float* OldAt(const Blend& /*blend*/, const float* result, Position /*at*/) {
  return result;
}
DOPPIO_DEVICE const float* OldAt(const LayerEnd& end, const float* /*result*/, Position at) {
  const float* old = end.bypass.Row(at.row) + at.col;
  __builtin_assume(__isGlobal(old));
  return old;
}

DOPPIO_DEVICE float Finish(const Blend& blend, float sum, float old) {
  return fmaf(blend.alpha, sum, blend.beta * old);
}
DOPPIO_DEVICE float Finish(const LayerEnd& end, float sum, float old) {
  return fmaf(end.scale, old, sum);
}

/// A layer's numbers for N adjacent columns.
template <int N>
struct ColumnEnds {
  using Pack = cuda::Pack<float, N>;

  /// Columns beyond the result get those of its last pack.
  DOPPIO_DEVICE ColumnEnds(const LayerEnd& end, int32 col, int32 cols) : floor(end.floor) {
    col = Smaller(col, (cols - 1) & -N);
    bias = *reinterpret_cast<const Pack*>(end.bias + col);
    factors = *reinterpret_cast<const Pack*>(end.factors + col);
    terms = *reinterpret_cast<const Pack*>(end.terms + col);
  }

  DOPPIO_DEVICE float Apply(int i, float sum) const {
    const float x = sum + bias.at[i];
    return fmaf(factors.at[i], x < floor ? floor : x, terms.at[i]);
  }

  float floor;
  Pack bias;
  Pack factors;
  Pack terms;
};

DOPPIO_DEVICE void PrefetchOld(const Blend& /*blend*/, const Job& /*job*/, Tile /*tile*/,
                               uint32 /*thread*/) {}

/// A layer's inner side is short, so L2 fetches the tile's bypass while that is multiplied.
DOPPIO_DEVICE void PrefetchOld(const LayerEnd& end, const Job& job, Tile tile, uint32 thread) {
  constexpr int32 kLineFloats = 32;
  if (!NeedsOld(end)) return;
  const Shape size = Sides({kHeight, job.right.width}, job.swapped);
  const Shape first = Sides({tile.row * kHeight, tile.col * job.right.width}, job.swapped);
  const Shape whole = end.bypass.shape;
  for (int32 r = thread / 2; r < Smaller(size.rows, whole.rows - first.rows);
       r += kMultipliers / 2) {
    for (int32 c = thread % 2 * kLineFloats; c < Smaller(size.cols, whole.cols - first.cols);
         c += 2 * kLineFloats) {
      asm volatile(
          "prefetch.global.L2 [%0];" ::"l"(end.bypass.Row(first.rows + r) + first.cols + c));
    }
  }
}

/// One thread's elements of a tile of the result, from a given group on.
class Share {
 public:
  DOPPIO_DEVICE Share(const Job& job, Tile tile, uint32 thread, uint32 group)
      : job_(job),
        product_(tile.product),
        left_(static_cast<int32>(tile.row * kHeight + thread / 4 * 2)),
        right_(
            static_cast<int32>(tile.col * job.right.width + group * kGroupRows + thread % 4 * 4)) {}

  DOPPIO_DEVICE bool IsEmpty() const {
    const Shape sides = Sides(job_.result.view.shape, job_.swapped);
    return left_ >= sides.rows || right_ >= sides.cols;
  }

  template <int N>
  DOPPIO_DEVICE void SetAside(const Array<float, N>& sums, float4* to) const {
    if (IsEmpty()) return;
#pragma unroll
    for (int i = 0; i < N; i += 4) {
      to[i / 4 * kMultipliers] = {sums.at[i], sums.at[i + 1], sums.at[i + 2], sums.at[i + 3]};
    }
  }

  template <int N, class Close>
  DOPPIO_DEVICE void Store(Array<float, N>& sums, const Close& close) const {
    if (IsEmpty()) return;
    Begin(close, sums);
    job_.swapped ? StoreAs<true>(sums, close) : StoreAs<false>(sums, close);
  }

 private:
  template <int N>
  DOPPIO_DEVICE void Begin(const Blend& /*blend*/, Array<float, N>& /*sums*/) const {}

  template <int N>
  DOPPIO_DEVICE void Begin(const LayerEnd& end, Array<float, N>& sums) const {
    const int32 cols = job_.result.view.shape.cols;
    if (job_.swapped) {
      const ColumnEnds<2> ends(end, left_, cols);
#pragma unroll
      for (int i = 0; i < N; ++i) sums.at[i] = ends.Apply(i / 2 % 2, sums.at[i]);
    } else {
#pragma unroll
      for (int first = 0; first < N; first += kGroupSums) {
        const ColumnEnds<4> ends(end, right_ + first / kGroupSums * kGroupRows, cols);
#pragma unroll
        for (int i = first; i < first + kGroupSums; ++i) {
          sums.at[i] = ends.Apply(i / 4 % 2 * 2 + i % 2, sums.at[i]);
        }
      }
    }
    Pin(sums);  // Or the arithmetic sinks to the stores, and its operands fill the registers.
  }

  /// Elements that are adjacent in memory go in packs, where those are aligned and whole.
  template <bool kSwapped, int N, class Close>
  DOPPIO_DEVICE void StoreAs(const Array<float, N>& sums, const Close& close) const {
    float* const data = job_.result.Data(product_);
    const Shape sides = Sides(job_.result.view.shape, kSwapped);
    // For each row of L: how far its elements reach along R, and how far they are in packs.
    int32 reach[2], packed[2];
#pragma unroll
    for (int l = 0; l < 2; ++l) {
      reach[l] = left_ + l < sides.rows ? (job_.lower ? left_ + l + 1 : sides.cols) - right_ : 0;
    }
    bool has_rest = false;
#pragma unroll
    for (int l = 0; l < 2; ++l) {
      packed[l] = !job_.result.IsAligned(data) ? 0 : kSwapped ? reach[1] : reach[l] & ~3;
      has_rest |= packed[l] < Smaller(reach[l], 2 * N) && (kSwapped || packed[l] % kGroupRows == 0);
    }
    StorePacks<kSwapped, kSwapped ? 2 : 4>(sums, data, close,
                                           [&](int l, int r) { return r < packed[l]; });
    if (!has_rest) return;
    StorePacks<kSwapped, 1>(sums, data, close,
                            [&](int l, int r) { return r >= packed[l] && r < reach[l]; });
  }

  /// Stores the packs that `wanted` picks by their first rows of L and R, counted from the thread's
  /// own first. All loads come before the stores, so that they are in flight together.
  template <bool kSwapped, int kSize, int N, class Close, class Wanted>
  DOPPIO_DEVICE void StorePacks(const Array<float, N>& sums, float* data, const Close& close,
                                Wanted wanted) const {
    using Pack = cuda::Pack<float, kSize>;
    // Element i is the i-th in the order of memory within its group.
    const auto l_of = [](int i) { return kSwapped ? i % 2 : i % kGroupSums / 4; };
    const auto r_of = [](int i) {
      return i / kGroupSums * kGroupRows + (kSwapped ? i % kGroupSums / 2 : i % 4);
    };
    const Shape first = Sides({left_, right_}, kSwapped);
    const auto for_each_pack = [&](auto visit) {
      auto stride = static_cast<int32>(job_.result.view.stride);
      asm volatile("" : "+r"(stride));  // Or the addresses are made early, and fill the registers.
      float* const corner = data + int64{first.rows} * stride + first.cols;
#pragma unroll
      for (int i = 0; i < N; i += kSize) {
        const auto [down, across] = Sides({l_of(i), r_of(i)}, kSwapped);
        float* const row = corner + int64{down} * stride;
        __builtin_assume(__isGlobal(row));
        visit(i, reinterpret_cast<Pack*>(row + across),
              Position{first.rows + down, first.cols + across}, wanted(l_of(i), r_of(i)));
      }
    };
    Pack old[N / kSize] = {};
    if (NeedsOld(close)) {
      for_each_pack([&](int i, const Pack* pack, Position at, bool is_wanted) {
        if (is_wanted) old[i / kSize] = *reinterpret_cast<const Pack*>(OldAt(close, pack->at, at));
      });
    }
    for_each_pack([&](int i, Pack* pack, Position /*at*/, bool is_wanted) {
      if (!is_wanted) return;
      Pack closed;
#pragma unroll
      for (int j = 0; j < kSize; ++j) {
        const int r = r_of(i + j) % 4;
        const float sum =
            sums.at[i / kGroupSums * kGroupSums + r / 2 * 4 + l_of(i + j) * 2 + r % 2];
        closed.at[j] = Finish(close, sum, old[i / kSize].at[j]);
      }
      *pack = closed;
    });
  }

  const Job& job_;
  int32 product_;
  int32 left_;   ///< its first row of L
  int32 right_;  ///< and of R
};

inline constexpr int kSumThreads = 64;
inline constexpr uint32 kPartsAtOnce = 8;

/// Each group of each multiplying thread of each tile that was cut has blockDim.x adjacent lanes,
/// which share out the parts. They add in double, since a hundred roundings of like parts would add
/// up.
template <class Close>
__global__ void __launch_bounds__(kSumThreads)
    SumPartsKernel(const gpu::Dependency dependency, const __grid_constant__ Job job,
                   const Close close) {
  const uint32 index = blockIdx.x * blockDim.y + threadIdx.y;
  const uint32 groups = job.right.width / kGroupRows;
  const uint32 thread = index % kMultipliers;
  const uint32 group = index / kMultipliers % groups;
  const uint32 tile = index / kMultipliers / groups;
  const Share share(job, job.TileAt(job.whole_tiles + tile), thread, group);
  const uint32 parts = share.IsEmpty() ? 0 : job.parts;
  dependency.Await();
  double totals[kGroupSums] = {};
  for (uint32 first = threadIdx.x; first < parts; first += blockDim.x * kPartsAtOnce) {
    float4 loaded[2 * kPartsAtOnce];
#pragma unroll
    for (int i = 0; i < 2 * kPartsAtOnce; ++i) {
      const uint32 part = Smaller(first + i / 2 * blockDim.x, parts - 1);
      loaded[i] =
          PartialSums(job, part * job.cut_tiles + tile, thread)[(2 * group + i % 2) * kMultipliers];
    }
#pragma unroll
    for (int i = 0; i < 2 * kPartsAtOnce; ++i) {
      const float four[] = {loaded[i].x, loaded[i].y, loaded[i].z, loaded[i].w};
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        if (first + i / 2 * blockDim.x < parts) totals[i % 2 * 4 + j] += four[j];
      }
    }
  }
  for (int gap = 1; gap < blockDim.x; gap *= 2) {
#pragma unroll
    for (double& total : totals) total += __shfl_xor_sync(cuda::kAllLanes, total, gap);
  }
  if (threadIdx.x > 0) return;
  Array<float, kGroupSums> sums;
#pragma unroll
  for (int i = 0; i < kGroupSums; ++i) sums.at[i] = static_cast<float>(totals[i]);
  share.Store(sums, close);
}

}  // namespace doppio::detail::kernels::split
