/// The small dense algebra of the online preconditioner, as ops for one block.
///
/// The data's uncentred covariance is tracked as F = R' diag(d) R + rho I, where R has r
/// orthonormal rows of length D. In place of R the preconditioner keeps V = diag(sqrt(e)) R, with
///     e_i = 1 / (1 + beta / d_i),    beta = rho (1 + alpha) + alpha sum(d) / D,
/// since the inverse of F + (alpha tr F / D) I is then proportional to I - V'V.
#pragma once

#include "doppio/base/random.h"
#include "doppio/kernels/view.h"
#include "kernels/training/jacobi.h"

namespace doppio::detail::kernels {

/// A view of rho and d, which lie in one array with what a refresh must hand on.
struct Spectrum {
  static constexpr double kLeastEigenvalue = 1e-10;
  enum Slot {
    kRho,      ///< NaN once the data have not been finite
    kSquares,  ///< |X|^2 and N of the minibatch that is being taken in
    kRows,
    kSuspect,  ///< 1 if rounding may have left R far from orthonormal
    kD,        ///< the first of r
  };

  double* at;
  int32 rank;
  int32 dim;
  double alpha;
  /// If given, the ops of a refresh do nothing while this is 0.
  const int32* enabled = nullptr;

  DOPPIO_HD bool IsFrozen() const { return enabled != nullptr && *enabled == 0; }

  template <class Block>
  DOPPIO_HD double SumOfD(const Block& block) const {
    return block.Sum(rank, [&](int32 i) { return at[kD + i]; });
  }

  /// sqrt(e): the length of each row of V.
  template <class Block>
  DOPPIO_HD void RowLengths(const Block& block, double* lengths) const {
    const double beta = at[kRho] * (1 + alpha) + alpha * SumOfD(block) / dim;
    block.For(rank, [&](int32 i) { lengths[i] = 1 / math::Sqrt(1 + beta / at[kD + i]); });
  }
};

/// The first calls, all of which refresh the estimate. nnet3 has one more.
inline constexpr int32 kEagerCalls = 10;

/// How many of the calls before that one, counted from 0, refresh the estimate.
DOPPIO_HD int64 RefreshesBefore(int64 call, int32 update_period, int32 eager = kEagerCalls) {
  return call <= eager ? Larger<int64>(call, 0) : eager + (call - eager) / update_period;
}

DOPPIO_HD bool Refreshes(int64 call, int32 update_period, int32 eager = kEagerCalls) {
  return RefreshesBefore(call + 1, update_period, eager) >
         RefreshesBefore(call, update_period, eager);
}

/// Makes the first estimate: all of the spectrum is least, and row i of R has the columns i + k r.
struct StartEstimate {
  static constexpr int32 kThreads = 640;

  Spectrum spectrum;
  View<float> v;

  size_t ScratchBytes() const { return spectrum.rank * sizeof(double); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 /*index*/) const {
    constexpr float kFirst = 1.1F;
    const int32 rank = spectrum.rank;
    double* lengths = block.scratch;
    block.For(Spectrum::kD + rank, [&](int32 i) { spectrum.at[i] = Spectrum::kLeastEigenvalue; });
    spectrum.RowLengths(block, lengths);
    block.Share(rank, [&](const auto& sub_warp, int32 i) {
      const auto others = static_cast<float>((spectrum.dim - 1 - i) / rank);  // NOLINT(*-division)
      const float scale = static_cast<float>(lengths[i]) / math::Sqrt(kFirst * kFirst + others);
      sub_warp.For(spectrum.dim, [=, row = v.Row(i)](int32 c) {
        row[c] = c == i ? kFirst * scale : c % rank == i ? scale : 0;
      });
    });
  }
};

/// Notes the size of a minibatch, from its squared row norms.
struct NoteMinibatch {
  static constexpr int32 kThreads = 256;

  View<float> squares;
  Spectrum spectrum;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 /*index*/) const {
    if (spectrum.IsFrozen()) return;
    const double sum =
        block.Sum(squares.shape.cols, [&](int32 i) { return double{squares.data[i]}; });
    block.Once([&] {
      spectrum.at[Spectrum::kSquares] = sum;
      spectrum.at[Spectrum::kRows] = squares.shape.cols;
    });
  }
};

/// One step of subspace iteration on T = (eta / N) X'X + (1 - eta) F. It renews the spectrum.
struct RefreshSpectrum {
  static constexpr int32 kSubWarpThreads = 8;
  static constexpr int32 kThreads = 40 * kSubWarpThreads;  // for the pairs of the usual rank, 80

  Spectrum spectrum;
  double history;
  View<float> products;  ///< with J = V X'X: V J' above J J'
  View<float> mixture;   ///< r by 2r: the new V is this times [V; J]

  size_t ScratchBytes() const {
    const size_t r = spectrum.rank;
    return 4 * r * sizeof(double) + (Jacobi::Stride(spectrum.rank) + 3) * r * sizeof(float);
  }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 /*index*/) const {
    constexpr double kLeastShareOfLargest = 5e-4;
    if (spectrum.IsFrozen()) return;
    const int32 r = spectrum.rank;
    double* widths = block.scratch;  // 1 / sqrt(e)
    double* g = widths + r;
    double* sigma = g + r;
    double* lengths = sigma + r;
    auto* floats = reinterpret_cast<float*>(lengths + r);
    float* values = floats + r * Jacobi::Stride(r);
    const Jacobi jacobi{r, floats, values, values + r};
    auto* order = reinterpret_cast<int32*>(values + 2 * r);

    double* d = spectrum.at + Spectrum::kD;
    const double rho = spectrum.at[Spectrum::kRho];
    const double rows = spectrum.at[Spectrum::kRows];
    const double eta = Smaller(-expm1(-rows / history), 0.9);
    const double a = eta / rows;
    const double trace_of_t = a * spectrum.at[Spectrum::kSquares] +
                              (1 - eta) * (spectrum.dim * rho + spectrum.SumOfD(block));
    spectrum.RowLengths(block, lengths);
    block.For(r, [&](int32 i) { widths[i] = 1 / lengths[i], g[i] = (1 - eta) * (d[i] + rho); });

    // Z = (R T)(R T)'. It goes with the fourth power of the data, so it is scaled for floats.
    const auto z = [&](int32 i, int32 j) {
      const double l = g[i] * products.Row(i)[j] + g[j] * products.Row(j)[i];
      const double k = (double{products.Row(r + i)[j]} + products.Row(r + j)[i]) / 2;
      return a * (a * k + l) * widths[i] * widths[j] + (i == j ? g[i] * g[i] : 0);
    };
    const double unit = block.Sum(r, [&](int32 i) { return z(i, i); }) / Jacobi::kTrace;
    if (!(unit + trace_of_t < math::kInfinity<double>)) return Spoil(block, unit + trace_of_t);
    block.Share(r, [&](const auto& sub_warp, int32 i) {
      sub_warp.For(r,
                   [&](int32 j) { jacobi.Row(i)[j] = static_cast<float>(z(i, j) * (1 / unit)); });
    });
    jacobi.Solve(block);

    const float* c = jacobi.values;
    block.For(r, [&](int32 i) { order[i] = i; });  // Only a NaN could leave a position unfilled.
    block.Share(r, [&](const auto& sub_warp, int32 i) {
      const int32 position =
          sub_warp.Sum(r, [=](int32 j) { return c[j] > c[i] || (c[j] == c[i] && j < i) ? 1 : 0; });
      sub_warp.Once([&] { order[position] = i; });
    });
    const double least = (1 - eta) * rho;
    block.For(r, [&](int32 i) { sigma[i] = Larger(math::Sqrt(c[order[i]] * unit), least); });
    // The new spectrum keeps the trace of T.
    const double rest =
        (trace_of_t - block.Sum(r, [&](int32 i) { return sigma[i]; })) / (spectrum.dim - r);
    const double floor = Larger(Spectrum::kLeastEigenvalue, kLeastShareOfLargest * sigma[0]);
    block.For(r, [&](int32 i) { d[i] = Larger(sigma[i] - rest, floor); });
    block.Once([&] {
      const double last = c[order[r - 1]];
      spectrum.at[Spectrum::kRho] = Larger(rest, floor);
      spectrum.at[Spectrum::kSuspect] = c[order[0]] > 1e6 * last || last * unit < least * least;
    });

    spectrum.RowLengths(block, lengths);
    block.Share(r, [&](const auto& sub_warp, int32 i) {
      const double scale = lengths[i] / (sigma[i] * math::Sqrt(double{c[order[i]]}));
      sub_warp.For(r, [=, vector = jacobi.Row(order[i]), row = mixture.Row(i)](int32 j) {
        const double weight = scale * vector[j] * widths[j];
        row[j] = static_cast<float>(weight * g[j]);
        row[r + j] = static_cast<float>(weight * a);
      });
    });
  }

 private:
  /// Makes all later results NaN.
  template <class Block>
  DOPPIO_HD void Spoil(const Block& block, double not_finite) const {
    const double nan = not_finite - not_finite;
    block.Once([&] { spectrum.at[Spectrum::kRho] = nan, spectrum.at[Spectrum::kSuspect] = 0; });
    block.Share(spectrum.rank, [&](const auto& sub_warp, int32 i) {
      sub_warp.For(mixture.shape.cols,
                   [&](int32 j) { mixture.Row(i)[j] = static_cast<float>(nan); });
    });
  }
};

/// After a suspect refresh, makes the rows of R orthonormal again unless they nearly are. Kaldi
/// tries the Cholesky factor C of R R' first; C^-1 R is what Gram-Schmidt gives, so one method
/// serves for both.
struct RepairBasis {
  static constexpr int32 kThreads = 640;

  Spectrum spectrum;
  View<float> gram;  ///< V V'
  View<float> v;

  size_t ScratchBytes() const { return 2 * sizeof(double) * spectrum.rank; }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 /*index*/) const {
    if (spectrum.IsFrozen() || spectrum.at[Spectrum::kSuspect] != 1) return;
    const int32 r = spectrum.rank;
    double* lengths = block.scratch;
    spectrum.RowLengths(block, lengths);
    const int32 strays = block.Sum(r * r, [&](int32 at) {
      const int32 i = at / r;
      const int32 j = at % r;
      const double deviation = gram.Row(i)[j] / (lengths[i] * lengths[j]) - (i == j ? 1 : 0);
      return math::Abs(deviation) <= 1e-3 ? 0 : 1;
    });
    if (strays == 0) return;
    for (int32 i = 0; i < r; ++i) Orthonormalize(block, i, lengths + r);
    block.Share(r, [&](const auto& sub_warp, int32 i) {
      sub_warp.For(spectrum.dim, [x = v.Row(i), to = lengths[i]](int32 c) { x[c] *= to; });
    });
  }

 private:
  /// A row that loses 99% of its squared length is done again, and an empty one is redrawn.
  template <class Block>
  DOPPIO_HD void Orthonormalize(const Block& block, int32 i, double* dots) const {
    constexpr uint64 kMaxTries = 100;
    const int32 dim = spectrum.dim;
    float* x = v.Row(i);
    const auto squares = [&] {
      return block.Sum(dim, [=](int32 c) { return double{x[c]} * x[c]; });
    };
    for (uint64 tries = 0; tries < kMaxTries; ++tries) {
      const double before = squares();
      if (!(before > 0 && before < math::kInfinity<double>)) {
        const RandomStream random{tries, static_cast<uint64>(i)};
        block.For(dim, [=](int32 c) { x[c] = static_cast<float>(random.At(c).low % 2001) - 1000; });
        continue;
      }
      block.Share(i, [&](const auto& sub_warp, int32 j) {
        const double dot =
            sub_warp.Sum(dim, [=, y = v.Row(j)](int32 c) { return double{x[c]} * y[c]; });
        sub_warp.Once([&] { dots[j] = dot; });
      });
      block.For(dim, [&, scale = 1 / math::Sqrt(before)](int32 c) {
        double rest = x[c];
        for (int32 j = 0; j < i; ++j) rest -= dots[j] * v.Row(j)[c];
        x[c] = static_cast<float>(rest * scale);
      });
      if (const double after = squares(); after > 0.01) {
        return block.For(dim, [x, scale = 1 / math::Sqrt(after)](int32 c) { x[c] *= scale; });
      }
    }
  }
};

}  // namespace doppio::detail::kernels
