/// Jobs for the neurogram similarity of two blocks of bands by frames.
#pragma once

#include "doppio/kernels/view.h"
#include "kernels/jobs.h"

namespace doppio::detail::kernels {

inline constexpr double kNsimCorner = 0.0113033910173052;
inline constexpr double kNsimEdge = 0.0838251475442633;
inline constexpr double kNsimCentre = 0.619485845753726;
inline constexpr double kNsimC1 = 0.01 * 0.01;
inline constexpr double kNsimC3 = 0.03 * 0.03 / 2;

/// A row of a block and its two neighbours, which at the block's edge are the row itself.
struct ThreeRows {
  const double* above;
  const double* own;
  const double* below;

  DOPPIO_HD ThreeRows(const View<double>& cells, int32 r)
      : above(cells.Row(Larger(r - 1, 0))),
        own(cells.Row(r)),
        below(cells.Row(Smaller(r + 1, cells.shape.rows - 1))) {}
};

/// What a column adds to a smoothed cell beside it, and to the one within it.
struct ColumnShares {
  double beside;
  double within;

  ColumnShares() = default;
  DOPPIO_HD ColumnShares(double outer_sum, double middle)
      : beside(Fma(kNsimCorner, outer_sum, kNsimEdge * middle)),
        within(Fma(kNsimEdge, outer_sum, kNsimCentre * middle)) {}
};

DOPPIO_HD ColumnShares SharesOf(const ThreeRows& x, int32 c) {
  return {x.above[c] + x.below[c], x.own[c]};
}

/// Of the product of column i of x and column j of y.
DOPPIO_HD ColumnShares SharesOf(const ThreeRows& x, int32 i, const ThreeRows& y, int32 j) {
  return {Fma(x.above[i], y.above[j], x.below[i] * y.below[j]), x.own[i] * y.own[j]};
}

DOPPIO_HD double Smoothed(ColumnShares left, ColumnShares own, ColumnShares right) {
  return left.beside + right.beside + own.within;
}

/// A cell's column, and those that count as its neighbours.
struct Neighbourhood {
  int32 left;
  int32 own;
  int32 right;

  DOPPIO_HD double Mean(const ThreeRows& x) const {
    return Smoothed(SharesOf(x, left), SharesOf(x, own), SharesOf(x, right));
  }

  /// Variances come from here too, so equal blocks have a similarity of exactly 1.
  DOPPIO_HD double Covariance(const ThreeRows& x, const ThreeRows& y) const {
    return Smoothed(SharesOf(x, left, y, left), SharesOf(x, own, y, own),
                    SharesOf(x, right, y, right)) -
           Mean(x) * Mean(y);
  }
};

/// Calls f(r, neighbourhood) for the cells of `rows` rows from column `begin` to `end` of `cols`.
/// The block's edges go apart, so that the rest is read in order.
template <class Block, class F>
DOPPIO_HD void ForNeighbourhoods(const Block& block, int32 rows, int32 begin, int32 end, int32 cols,
                                 F f) {
  const int32 first = Larger(begin, 1);
  block.For(rows, Larger(Smaller(end, cols - 1) - first, 0), [=](int32 r, int32 i) {
    f(r, Neighbourhood{first + i - 1, first + i, first + i + 1});
  });
  if (begin > 0 && end < cols) return;
  block.For(2 * rows, [=](int32 i) {
    const int32 c = i % 2 == 0 ? 0 : cols - 1;
    if (c < begin || c >= end || (i % 2 == 1 && cols == 1)) return;
    f(i / 2, Neighbourhood{Larger(c - 1, 0), c, Smaller(c + 1, cols - 1)});
  });
}

/// Cuts a block into tiles for blocks.
struct NsimTiling {
  static constexpr int32 kRows = 32;
  static constexpr int32 kCols = 128;

  static int64 Count(Shape shape) {
    return CeilDiv(shape.rows, kRows) * CeilDiv(shape.cols, kCols);
  }

  template <class Block, class F>
  static DOPPIO_HD void Run(const Block& block, Shape shape, int32 part, F f) {
    const auto across = static_cast<int32>(CeilDiv(shape.cols, kCols));
    const int32 row = part / across * kRows;
    const int32 col = part % across * kCols;
    ForNeighbourhoods(block, Smaller(shape.rows - row, int32{kRows}), col,
                      col + Smaller(shape.cols - col, int32{kCols}), shape.cols,
                      [=](int32 r, Neighbourhood at) { f(row + r, at); });
  }
};

struct MapNsim {
  struct Job {
    View<double> x;
    View<double> y;
    View<double> map;
  };
  static constexpr int32 kScratch = 0;

  static int64 Parts(const Job& job) { return NsimTiling::Count(job.map.shape); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& job, int32 part) const {
    NsimTiling::Run(block, job.map.shape, part, [=](int32 r, Neighbourhood at) {
      const ThreeRows x(job.x, r), y(job.y, r);
      const double mx = at.Mean(x), my = at.Mean(y);
      const double variances = at.Covariance(x, x) * at.Covariance(y, y);
      const double intensity = (2 * mx * my + kNsimC1) / (mx * mx + my * my + kNsimC1);
      const double structure =
          (at.Covariance(x, y) + kNsimC3) / (kNsimC3 + sqrt(Larger(variances, 0.0)));
      job.map.Row(r)[at.own] = intensity * structure;
    });
  }
};

struct BandStatistics {
  double mean;
  double deviation;
  double energy;
};

/// The mean and the standard deviation of each row of a map, and the mean of that row of y.
struct SummariseBands {
  struct Job {
    View<double> map;
    View<double> y;
    BandStatistics* out;
  };
  static constexpr int32 kScratch = RowSums::kScratch;

  static int64 Parts(const Job& job) { return CeilDiv(job.map.shape.rows, RowSums::kRows); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& job, int32 part) const {
    const int32 first = part * RowSums::kRows;
    const int32 rows = Smaller(job.map.shape.rows - first, int32{RowSums::kRows});
    const int32 cols = job.map.shape.cols;
    BandStatistics* out = job.out + first;
    RowSums::Run(
        block, rows, cols, [=](int32 r, int64 c) { return job.y.Row(first + r)[c]; },
        [=](int32 r, double sum) { out[r].energy = sum / cols; });
    RowSums::Run(
        block, rows, cols, [=](int32 r, int64 c) { return job.map.Row(first + r)[c]; },
        [=](int32 r, double sum) { out[r].mean = sum / cols; });
    RowSums::Run(
        block, rows, cols,
        [=](int32 r, int64 c) {
          const double difference = job.map.Row(first + r)[c] - out[r].mean;
          return difference * difference;
        },
        [=](int32 r, double sum) { out[r].deviation = sqrt(sum / Larger(cols - 1, 1)); });
  }
};

}  // namespace doppio::detail::kernels
