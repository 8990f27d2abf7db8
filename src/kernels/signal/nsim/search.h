/// Jobs for the similarity of a patch with the block at every offset of another spectrogram. Local
/// means and deviations are found once for each cell; only covariances belong to one candidate.
#pragma once

#include "kernels/signal/nsim/nsim.h"

namespace doppio::detail::kernels {

/// A spectrogram, followed in memory by planes of its shape: the local mean and deviation of each
/// cell when it lies in the first, an inner, and the last column of a block.
struct Surveyed {
  enum Role { kFirst, kInner, kLast };
  static constexpr int32 kPlanes = 7;

  View<double> cells;

  DOPPIO_HD double* Means(Role role, int32 r) const {
    return cells.Row(r + (1 + 2 * role) * cells.shape.rows);
  }
  DOPPIO_HD double* Deviations(Role role, int32 r) const {
    return Means(role, r + cells.shape.rows);
  }
};

struct Survey {
  using Job = Surveyed;
  static constexpr int32 kScratch = 0;

  static int64 Parts(const Job& job) { return NsimTiling::Count(job.cells.shape); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& job, int32 part) const {
    NsimTiling::Run(block, job.cells.shape, part, [=](int32 r, Neighbourhood at) {
      Record(job, Surveyed::kFirst, r, {at.own, at.own, at.right});
      Record(job, Surveyed::kInner, r, at);
      Record(job, Surveyed::kLast, r, {at.left, at.own, at.own});
    });
  }

  static DOPPIO_HD void Record(const Job& job, Surveyed::Role role, int32 r, Neighbourhood at) {
    const ThreeRows x(job.cells, r);
    const double mean = at.Mean(x), variance = at.Covariance(x, x);
    job.Means(role, r)[at.own] = mean;
    job.Deviations(role, r)[at.own] = sqrt(Larger(variance, 0.0));
  }
};

struct SearchJob {
  Surveyed x;  ///< from the patch's first column
  Surveyed y;  ///< from the first offset
  int32 offsets;
  double* out;
};

template <int32 kFrames>
struct SearchPatch {
  using Job = SearchJob;
  static constexpr int32 kScratch = 256;  // The sums of a part's offsets.

  static int64 Parts(const Job& job) { return CeilDiv(job.offsets, kScratch); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& job, int32 part) const {
    const int32 first = part * kScratch;
    const int32 count = Smaller(job.offsets - first, int32{kScratch});
    const int32 bands = job.x.cells.shape.rows;
    double* sums = block.scratch;
    block.For(count, [=](int32 i) { sums[i] = 0; });
    for (int32 b = 0; b < bands; ++b) {
      block.For(count, [=](int32 i) { sums[i] += SumOfBand(job, b, first + i); });
    }
    block.For(count, [=](int32 i) { job.out[first + i] = sums[i] / (bands * kFrames); });
  }

  /// Two cells share a division, which is slow.
  static DOPPIO_HD double SumOfBand(const Job& job, int32 b, int32 offset) {
    static_assert(kFrames % 2 == 0);
    const ThreeRows x(job.x.cells, b), y(job.y.cells, b);
    ColumnShares own = SharesOf(x, 0, y, offset);
    ColumnShares left = own;
    double sum = 0, held_above = 0, held_below = 1;
#if defined(__CUDA_ARCH__)
#pragma unroll
#elif !defined(__CUDACC__)
#pragma GCC unroll 32
#endif
    for (int32 t = 0; t < kFrames; ++t) {
      const bool last = t == kFrames - 1;
      const auto role = t == 0 ? Surveyed::kFirst : last ? Surveyed::kLast : Surveyed::kInner;
      const ColumnShares right = last ? own : SharesOf(x, t + 1, y, offset + t + 1);
      const double mx = job.x.Means(role, b)[t], my = job.y.Means(role, b)[offset + t];
      const double sx = job.x.Deviations(role, b)[t], sy = job.y.Deviations(role, b)[offset + t];
      const double means = mx * my;
      const double above = Fma(2, means, kNsimC1) * (Smoothed(left, own, right) - means + kNsimC3);
      const double below = Fma(my, my, Fma(mx, mx, kNsimC1)) * Fma(sx, sy, kNsimC3);
      if (t % 2 == 1) sum += Fma(above, held_below, held_above * below) / (below * held_below);
      held_above = above;
      held_below = below;
      left = own;
      own = right;
    }
    return sum;
  }
};

}  // namespace doppio::detail::kernels
