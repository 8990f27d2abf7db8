/// Functors for a layer's bias, ReLU, batch-norm, dropout mask and bypass, which run as one.
///
/// With u = max(x + bias, floor), the forward pass is y = (factor u + term) m + scale bypass. The
/// backward pass is dx = factor m dy + slope u + intercept where u is above the floor; the last two
/// are the pull of the minibatch's statistics. All but x, y and the mask m are the same in each
/// row. Rows of padding count for nothing in the statistics, and their dx is 0.
#pragma once

#include "doppio/kernels/ops/reductions.h"
#include "kernels/ops/random.h"

namespace doppio::detail {

/// matrix(indexes[r], c), for rows that many share; zeros if there are no indexes.
template <class T>
struct SharedRows {
  using Value = T;
  static constexpr bool kMayLackRows = true;
  View<T> matrix;
  const int32* indexes = nullptr;

  DOPPIO_HD T* Row(int64 r) const { return indexes == nullptr ? nullptr : matrix.Row(indexes[r]); }
  bool IsAligned(int width) const { return matrix.IsAligned(width); }
};

namespace kernels {

/// A NaN stays.
DOPPIO_HD float Floored(float x, float floor) { return x < floor ? floor : x; }

// A mask is given by its changes, m - 1, so that an absent one reads as zeros.

struct Activate {
  float floor;
  float scale;
  DOPPIO_HD float operator()(float x, float bias, float factor, float term, float change,
                             float bypass) const {
    return (factor * Floored(x + bias, floor) + term) * (1 + change) + scale * bypass;
  }
};

struct DiffActivate {
  float floor;
  DOPPIO_HD float operator()(float x, float bias, float factor, float slope, float intercept,
                             float dy, float change, float live) const {
    const float u = x + bias;
    const float du = factor * (1 + change) * dy + live * (slope * u + intercept);
    return u <= floor ? 0 : du;
  }
};

struct ApplyMask {
  float scale;
  DOPPIO_HD float operator()(float x, float change) const { return scale * x * (1 + change); }
};

struct alignas(8) TwoSums {
  float first;
  float second;
};

struct SumBoth {
  using State = TwoSums;
  using Reducer = SumBoth;
  static DOPPIO_HD State Identity() { return {0, 0}; }
  static DOPPIO_HD State Merge(State a, State b) {
    return {a.first + b.first, a.second + b.second};
  }
  DOPPIO_HD State operator()(State partial) const { return partial; }
};

/// Of u and u^2.
struct SumMoments : SumBoth {
  float floor;
  DOPPIO_HD State operator()(float x, float bias, float live) const {
    const float u = live * Floored(x + bias, floor);
    return {u, u * u};
  }
};

/// Of g = m dy, and g u. In the padding dy is 0 already.
struct SumDerivatives : SumBoth {
  float floor;
  DOPPIO_HD State operator()(float x, float bias, float dy, float change) const {
    const float g = (1 + change) * dy;
    return {g, g * Floored(x + bias, floor)};
  }
};

/// Which rows of a matrix are no padding. With no pointers, that is all.
struct LiveRows {
  const float* marks = nullptr;  ///< 1 or 0 for each row
  const float* count = nullptr;

  DOPPIO_HD double Among(int32 rows) const { return count == nullptr ? double{1} * rows : *count; }
};

/// Sets the LiveRows of several matrices, with a block for each.
struct MarkLiveRows {
  static constexpr int32 kThreads = 1024;

  struct Matrix {
    const int32* keys;  ///< each row's sequence, and how much later the matrix's last time is
    int32 rows;
    float* marks;  ///< and then the count
  };

  const int32* lengths;  ///< the outputs that each sequence needs
  int32 outputs;         ///< that each has rows for
  int32 stride;
  const Matrix* matrices;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 index) const {
    const Matrix matrix = matrices[index];
    const float count = block.Sum(matrix.rows, [&](int32 r) {
      const int32* key = matrix.keys + 2 * int64{r};
      const int32 length = lengths[key[0]];
      matrix.marks[r] = length > 0 && key[1] >= (outputs - length) * stride ? 1 : 0;
      return matrix.marks[r];
    });
    block.Once([&] { matrix.marks[matrix.rows] = count; });
  }
};

/// Columns that lie a multiple of block_dim apart share their statistics.
struct NormRule {
  int32 block_dim;
  float epsilon;
  float rms;
};

/// The numbers that each column has.
struct NormColumns {
  enum Row { kZero, kOne, kMean, kFactor, kTerm, kSlope, kIntercept, kCount };
  View<float> all;

  DOPPIO_HD float& At(Row row, int32 c) const { return all.Row(row)[c]; }
  DOPPIO_HD int32 Width() const { return all.shape.cols; }

  DOPPIO_HD void Set(int32 c, const NormRule& rule, double mean, double variance) const {
    const double factor = rule.rms / math::Sqrt((variance < 0 ? 0 : variance) + rule.epsilon);
    At(kMean, c) = static_cast<float>(mean);
    At(kFactor, c) = static_cast<float>(factor);
    At(kTerm, c) = static_cast<float>(-mean * factor);
  }

  /// The means of both sums over `rows` rows, and over the columns that share c's statistics.
  DOPPIO_HD void Average(const TwoSums* sums, double rows, int32 c, int32 block_dim, double* first,
                         double* second) const {
    const double count = rows * Width() / block_dim;
    *first = *second = 0;
    for (; c < Width(); c += block_dim) *first += sums[c].first, *second += sums[c].second;
    *first /= count;
    *second /= count;
  }
};

/// For ForEach over all columns. `statistics` has the count, the means and the variances.
struct FoldStatistics {
  NormRule rule;
  View<double> statistics;
  NormColumns columns;

  DOPPIO_HD void operator()(int32 /*r*/, int32 c) const {
    const int32 own = c % rule.block_dim;
    columns.Set(c, rule, statistics.Row(1)[own], statistics.Row(2)[own]);
  }
};

/// For ForEach over a block's columns: normalises by the minibatch, and adds that to the stored
/// statistics. Those are rounded as in a file, so that a resumed run has the same.
struct TakeMoments {
  NormRule rule;
  const TwoSums* sums;
  int32 rows;
  LiveRows live;
  double decay;
  View<double> statistics;
  NormColumns columns;

  DOPPIO_HD void operator()(int32 /*r*/, int32 c) const {
    double mean = 0, square = 0;
    columns.Average(sums, live.Among(rows), c, rule.block_dim, &mean, &square);
    const double variance = square - mean * mean;
    for (int32 i = c; i < columns.Width(); i += rule.block_dim) {
      columns.Set(i, rule, mean, variance);
    }
    const double added = live.Among(rows) * columns.Width() / rule.block_dim;
    const double count = statistics.Row(0)[c] + added;
    const double share = added / count;
    const double shift = mean - statistics.Row(1)[c];
    statistics.Row(0)[c] = decay * count;
    statistics.Row(1)[c] = static_cast<float>(statistics.Row(1)[c] + share * shift);
    statistics.Row(2)[c] = static_cast<float>(
        (1 - share) * (statistics.Row(2)[c] + share * shift * shift) + share * variance);
  }
};

/// For ForEach over a block's columns: the slope and the intercept, from SumDerivatives.
struct TakeDerivatives {
  NormRule rule;
  const TwoSums* sums;
  int32 rows;
  LiveRows live;
  NormColumns columns;

  DOPPIO_HD void operator()(int32 /*r*/, int32 c) const {
    double mean = 0, product = 0;
    columns.Average(sums, live.Among(rows), c, rule.block_dim, &mean, &product);
    const double covariance = product - mean * columns.At(NormColumns::kMean, c);
    const double factor = columns.At(NormColumns::kFactor, c);
    const double slope = -factor * covariance * (factor / rule.rms) * (factor / rule.rms);
    const double intercept = -factor * mean - slope * columns.At(NormColumns::kMean, c);
    for (; c < columns.Width(); c += rule.block_dim) {
      columns.At(NormColumns::kSlope, c) = static_cast<float>(slope);
      columns.At(NormColumns::kIntercept, c) = static_cast<float>(intercept);
    }
  }
};

/// How a mask is drawn, with p the proportion.
struct MaskRule {
  enum Kind {
    kZeroOrOne,   ///< 0 with the probability p
    kZeroOrMore,  ///< 0 likewise, and else 1 / (1 - p)
    kContinuous,  ///< uniform from 1 - 2p to 1 + 2p
    kBands,       ///< `most` bands of columns are 0, which cover up to the share p together
    kRuns,        ///< runs of up to `most` frames are 0, which cover the share p on average
  };

  Kind kind;
  float proportion;
  int32 block_dim;  ///< columns that lie a multiple of this apart are equal
  int32 most = 0;
};

/// For ForEach over a mask's changes.
struct DrawMask {
  MaskRule rule;
  RandomSource source;
  const int32* keys;  ///< the sequence and the time of each row
  View<float> changes;

  DOPPIO_HD void operator()(int32 r, int32 c) const {
    changes.Row(r)[c] = Factor(r, c % rule.block_dim) - 1;
  }

 private:
  struct Draws {
    float first;
    float second;
  };

  DOPPIO_HD Draws DrawAt(int32 row, int32 col) const {
    const RandomBits bits = ops::BitsAt(source, {row, col & INT32_MAX});
    return {ops::ToUnitInterval<float>(bits.low), ops::ToUnitInterval<float>(bits.high)};
  }

  DOPPIO_HD float Factor(int32 r, int32 c) const {
    const float p = rule.proportion;
    if (rule.kind == MaskRule::kBands) return IsInBand(r, c) ? 0 : 1;
    if (rule.kind == MaskRule::kRuns) return IsInRun(keys + 2 * int64{r}) ? 0 : 1;
    const float draw = DrawAt(r, c).first;
    if (rule.kind == MaskRule::kContinuous) return 1 + 4 * p * (draw - 0.5F);
    return draw < p ? 0 : rule.kind == MaskRule::kZeroOrOne ? 1 : 1 / (1 - p);
  }

  /// A band may wrap round from the last column to the first.
  DOPPIO_HD bool IsInBand(int32 r, int32 c) const {
    const float column = (static_cast<float>(c) + 0.5F) / static_cast<float>(rule.block_dim);
    for (int32 band = 0; band < rule.most; ++band) {
      const Draws draws = DrawAt(r, band);
      const float beyond = column - draws.first + (column < draws.first ? 1.0F : 0.0F);
      if (beyond * static_cast<float>(rule.most) < rule.proportion * draws.second) return true;
    }
    return false;
  }

  /// Any frame may start a run, whose length is uniform from 1 to `most`.
  DOPPIO_HD bool IsInRun(const int32* key) const {
    const auto longest = static_cast<float>(rule.most);
    const float starts = -math::Log(1 - rule.proportion) * 2 / (longest + 1);
    for (int32 back = 0; back < rule.most; ++back) {
      const Draws draws = DrawAt(key[0], key[1] - back);
      if (draws.first < starts && draws.second * longest > static_cast<float>(back)) return true;
    }
    return false;
  }
};

}  // namespace kernels
}  // namespace doppio::detail
