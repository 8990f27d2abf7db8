/// The size of a layer's update, found on the device so that the host need not wait for it.
#pragma once

#include "doppio/kernels/ops/math.h"
#include "doppio/kernels/view.h"

namespace doppio::detail::kernels {

/// gamma: what restores the Frobenius norm of a preconditioned matrix, from its squares.
DOPPIO_HD float RestoringScale(float before, float after) {
  return after == 0 ? 1 : math::Sqrt(before / after);
}

/// Multiplies the inputs A by the factor of the update G' A. Each block finds that for itself, and
/// does its share of the rows.
struct ScaleByStepSize {
  static constexpr int32 kThreads = 512;

  const float* rate;
  /// None, or four rows: the squared norms of A's rows before and after preconditioning, then G's.
  /// The factor is then the rate times both gammas, lowered where it times sum |A_n| |G_n| would
  /// pass the limit (0 for none).
  View<float> squares;
  float limit;
  View<float> a;
  View<float> out;
  int32 blocks;

  template <class Block>
  DOPPIO_HD float StepSize(const Block& block) const {
    if (squares.data == nullptr) return *rate;
    const int32 n = squares.shape.cols;
    float sums[4];
    for (int32 r = 0; r < 4; ++r) {
      sums[r] = block.Sum(n, [row = squares.Row(r)](int32 i) { return row[i]; });
    }
    const float factor =
        *rate * RestoringScale(sums[0], sums[1]) * RestoringScale(sums[2], sums[3]);
    const float change = factor * block.Sum(n, [x = squares.Row(1), g = squares.Row(3)](int32 i) {
      return math::Sqrt(x[i]) * math::Sqrt(g[i]);
    });
    // A change that is not finite must not pass for a step of 0: NaN shows in the next objective.
    if (!(change < math::kInfinity<float>)) return change - change;
    return limit > 0 && change > limit ? factor * (limit / change) : factor;
  }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 index) const {
    const float step = StepSize(block);
    const auto first = static_cast<int32>(int64{a.shape.rows} * index / blocks);
    const auto end = static_cast<int32>(int64{a.shape.rows} * (index + 1) / blocks);
    constexpr int32 kRun = 64;
    const auto runs = static_cast<int32>(CeilDiv(a.shape.cols, kRun));
    block.Share((end - first) * runs, [&](const auto& sub_warp, int32 i) {
      const int32 col = i % runs * kRun;
      const float* from = a.Row(first + i / runs) + col;
      float* to = out.Row(first + i / runs) + col;
      sub_warp.For(Smaller(kRun, a.shape.cols - col), [=](int32 c) { to[c] = step * from[c]; });
    });
  }
};

}  // namespace doppio::detail::kernels
