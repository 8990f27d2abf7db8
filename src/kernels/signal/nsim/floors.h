/// The job that prepares two spectrograms for comparison, in decibels above a common floor.
#pragma once

#include "doppio/kernels/ops/exp.h"
#include "doppio/kernels/view.h"
#include "kernels/jobs.h"

namespace doppio::detail::kernels {

/// 10 log10(x) for a normal x > 0. It is written out, since the CPU's and the GPU's own logarithms
/// differ in the last bit. With x = 2^n m, log m = 2 atanh((m - 1) / (m + 1)).
DOPPIO_HD double Decibels(double x) {
  constexpr uint64 kRootOfHalf = 0x3FE6A09E667F3BCD;
  const auto bits = math::BitCast<uint64>(x);
  const int64 n = static_cast<int64>(bits - kRootOfHalf) >> 52;
  const auto m = math::BitCast<double>(bits - (static_cast<uint64>(n) << 52));
  const double s = (m - 1) / (m + 1);
  double series = 0;
  DOPPIO_UNROLL
  for (int k = 21; k > 0; k -= 2) series = Fma(series, s * s, 2.0 / k);
  return Fma(static_cast<int32>(n), 3.0102999566398119521, s * series * 4.3429448190325182765);
}

/// Turns two spectrograms into decibels, floors them together, and moves their least value to 0.
struct FloorSpectrograms {
  struct Job {
    View<double> in[2];
    View<double> out[2];  ///< columns beyond those of `in` become 0
  };
  static constexpr double kFloor = -45;
  static constexpr double kRange = 45;
  static constexpr int32 kLanes = 256;
  static constexpr int32 kScratch = kLanes;

  static int64 Parts(const Job& /*job*/) { return 1; }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& job, int32 /*part*/) const {
    const View<double> x = job.out[0], y = job.out[1];
    const int32 bands = x.shape.rows;
    const int32 x_cols = job.in[0].shape.cols, y_cols = job.in[1].shape.cols;
    DOPPIO_UNROLL
    for (int side = 0; side < 2; ++side) {
      const View<double> in = job.in[side], out = job.out[side];
      block.For(bands, in.shape.cols, [=](int32 b, int32 t) {
        out.Row(b)[t] = Larger(double{kFloor}, Decibels(Larger(0x1p-52, in.Row(b)[t])));
      });
    }
    double* least = block.scratch;
    block.For(kLanes, [=](int32 lane) {
      double lowest = HUGE_VAL;
      for (int32 t = lane; t < Larger(x_cols, y_cols); t += kLanes) {
        double top = -HUGE_VAL;
        for (int32 b = 0; b < bands && t < Smaller(x_cols, y_cols); ++b) {
          top = Larger(top, Larger(x.Row(b)[t], y.Row(b)[t]));
        }
        const auto raise = [&](double& value) {
          value = Larger(value, top - kRange);
          lowest = Smaller(lowest, value);
        };
        for (int32 b = 0; b < bands; ++b) {
          if (t < x_cols) raise(x.Row(b)[t]);
          if (t < y_cols) raise(y.Row(b)[t]);
        }
      }
      least[lane] = lowest;
    });
    Fold(block, kLanes, 1, [=](int32 i, int32 j) { least[i] = Smaller(least[i], least[j]); });
    const double lowest = least[0];
    DOPPIO_UNROLL
    for (int side = 0; side < 2; ++side) {
      const View<double> out = job.out[side];
      const int32 cols = job.in[side].shape.cols;
      block.For(bands, cols, [=](int32 b, int32 t) { out.Row(b)[t] -= lowest; });
      block.For(bands, out.shape.cols - cols, [=](int32 b, int32 t) { out.Row(b)[cols + t] = 0; });
    }
  }
};

}  // namespace doppio::detail::kernels
