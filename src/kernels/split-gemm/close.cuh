/// The end of a split product: each sum passes through a closing functor, and is stored.
#pragma once

#include "kernels/split-gemm/step.cuh"

namespace doppio::detail::kernels::split {

struct Destination {
  float* data;
  int32 stride;
  Shape shape;
  bool aligned;
  bool lower;

  DOPPIO_HD Destination(const Matrices& result, float* data, bool lower)
      : data(data),
        stride(static_cast<int32>(result.view.stride)),
        shape(result.view.shape),
        aligned(result.IsAligned(data)),
        lower(lower) {}

  /// How many elements exist in the row from there on.
  DOPPIO_DEVICE int32 ValidFrom(Position at) const {
    return at.row < shape.rows ? (lower ? at.row + 1 : shape.cols) - at.col : 0;
  }

  /// Whether runs of 2 or 4 are aligned and whole, in rows from `top` on and columns before `end`.
  DOPPIO_DEVICE bool HasWholeRuns(int32 top, int64 end) const {
    return aligned && (lower ? end <= top : end <= shape.cols || shape.cols % 4 == 0);
  }
};

/// Closes and stores kRuns runs of kLength adjacent sums, in packs of kPack. All loads come first,
/// so that they are in flight together.
template <int kRuns, int kLength, int kPack, class OffsetOf, class Exists, class SumOf, class Close>
DOPPIO_DEVICE void StoreRuns(const Destination& result, Position first, OffsetOf offset_of,
                             Exists exists_at, SumOf sum_of, const Close& close) {
  using Pack = cuda::Pack<float, kPack>;
  constexpr int kPacksInRun = kLength / kPack;
  const auto for_each_pack = [&](auto visit) {
    int32 stride = result.stride;
    asm volatile("" : "+r"(stride));  // Or the addresses are made early, and fill the registers.
    float* const corner = result.data + int64{first.row} * stride + first.col;
#pragma unroll
    for (int p = 0; p < kRuns * kPacksInRun; ++p) {
      Position offset = offset_of(p / kPacksInRun);
      offset.col += p % kPacksInRun * kPack;
      float* const row = corner + int64{offset.row} * stride;
      __builtin_assume(__isGlobal(row));
      visit(p, reinterpret_cast<Pack*>(row + offset.col),
            Position{first.row + offset.row, first.col + offset.col}, exists_at(offset));
    }
  };
  Pack old[kRuns * kPacksInRun] = {};
  if (close.ReadsResult()) {
    for_each_pack([&](int p, const Pack* pack, Position /*at*/, bool exists) {
      if (exists) old[p] = *pack;
    });
  }
  for_each_pack([&](int p, Pack* pack, Position at, bool exists) {
    Pack closed;
#pragma unroll
    for (int i = 0; i < kPack; ++i) {
      closed.at[i] = close(sum_of(p / kPacksInRun, p % kPacksInRun * kPack + i), old[p].at[i],
                           {at.row, at.col + i});
    }
    if (exists) *pack = closed;
  });
}

/// Stores a thread's sums of a tile, whose corner is given in the result's rows and columns. Of each
/// 16 rows of R the thread has 4 adjacent ones, for 2 adjacent rows of L.
template <bool kSwapped, int N, class Close>
DOPPIO_DEVICE void StoreSums(const Array<float, N>& sums, Position corner,
                             const Destination& result, const Close& close) {
  constexpr int kLength = kSwapped ? 2 : 4;
  constexpr int kRunsInGroup = 8 / kLength;
  const auto left = static_cast<int32>(FirstRow());
  const auto right = static_cast<int32>(threadIdx.x % 4 * 4);
  const Position first = {corner.row + (kSwapped ? right : left),
                          corner.col + (kSwapped ? left : right)};
  const auto offset_of = [](int run) {
    const int32 group = run / kRunsInGroup * 16;
    return kSwapped ? Position{group + run % kRunsInGroup, 0} : Position{run % kRunsInGroup, group};
  };
  // How far each of the thread's rows of L reaches. A swapped result is never a triangle.
  int32 reach[2];
#pragma unroll
  for (int l = 0; l < 2; ++l) {
    reach[l] = !kSwapped                           ? result.ValidFrom({first.row + l, first.col})
               : first.col + l < result.shape.cols ? result.shape.rows - first.row
                                                   : 0;
  }
  const auto exists_at = [&](Position offset) {
    return kSwapped ? offset.row < reach[offset.col] : offset.col < reach[offset.row];
  };
  const auto sum_of = [&](int run, int i) {
    const int l = kSwapped ? i : run % kRunsInGroup, r = kSwapped ? run % kRunsInGroup : i;
    return sums.at[run / kRunsInGroup * 8 + r / 2 * 4 + l * 2 + r % 2];
  };
  if (result.HasWholeRuns(corner.row, int64{corner.col} + (kSwapped ? kHeight : 2 * N))) {
    StoreRuns<N / kLength, kLength, kLength>(result, first, offset_of, exists_at, sum_of, close);
  } else {
    StoreRuns<N / kLength, kLength, 1>(result, first, offset_of, exists_at, sum_of, close);
  }
}

inline constexpr int kSumThreads = 128;

/// The sum is in double, since a hundred roundings of like parts would add up.
template <class Close>
__global__ void __launch_bounds__(kSumThreads)
    SumPartsKernel(const gpu::Dependency dependency, const View<float> parts, const int32 count,
                   const Destination result, const Close close) {
  using Four = cuda::Pack<float, 4>;
  constexpr int kAtOnce = 12;
  const auto across = static_cast<uint32>(parts.stride / 4);
  const uint32 index = blockIdx.x * kSumThreads + threadIdx.x;
  const Position at = {static_cast<int32>(index / across), static_cast<int32>(index % across * 4)};
  dependency.Await();
  if (result.ValidFrom(at) <= 0) return;
  const Four* from = reinterpret_cast<const Four*>(parts.data) + index;
  double totals[4] = {};
  for (int32 first = 0; first < count; first += kAtOnce) {
    Four loaded[kAtOnce];
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      loaded[k] = first + k < count ? from[(first + k) * across * parts.shape.rows] : Four{};
    }
#pragma unroll
    for (int k = 0; k < kAtOnce; ++k) {
      if (first + k >= count) break;
#pragma unroll
      for (int i = 0; i < 4; ++i) totals[i] += loaded[k].at[i];
    }
  }
  const auto offset_of = [](int /*run*/) { return Position{0, 0}; };
  const auto exists_at = [&](Position offset) { return offset.col < result.ValidFrom(at); };
  const auto sum_of = [&](int /*run*/, int i) { return static_cast<float>(totals[i]); };
  if (result.HasWholeRuns(at.row, at.col + 4)) {
    StoreRuns<1, 4, 4>(result, at, offset_of, exists_at, sum_of, close);
  } else {
    StoreRuns<1, 4, 1>(result, at, offset_of, exists_at, sum_of, close);
  }
}

}  // namespace doppio::detail::kernels::split
