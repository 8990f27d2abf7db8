/// The optimisers' arithmetic, with all their numbers on the device so that the host never waits.
#pragma once

#include "kernels/training/refresh.h"
#include "kernels/training/step-size.h"

namespace doppio::detail::kernels {

/// Finds gamma for X (I - V'V) without forming that. Row i of V has the squared length e_i, so with
/// H = X V' the squared norm is |X|^2 - sum (2 - e_i) |H_i|^2. It also notes X for a refresh.
struct FindGamma {
  static constexpr int32 kThreads = 1024;

  View<float> squares;  ///< one row, whose sum is |X|^2 apart from a column of ones
  int32 rows;
  bool has_ones;
  const float* projected;  ///< |H_i|^2
  Spectrum spectrum;
  float* gamma;

  size_t ScratchBytes() const { return spectrum.rank * sizeof(double); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 /*index*/) const {
    double* lengths = block.scratch;
    spectrum.RowLengths(block, lengths);
    const double before = (has_ones ? rows : 0) + block.Sum(squares.shape.cols, [&](int32 i) {
      return double{squares.data[i]};
    });
    const double removed = block.Sum(
        spectrum.rank, [&](int32 i) { return (2 - lengths[i] * lengths[i]) * projected[i]; });
    // No direction shrinks by more than the first, so rounding cannot lead further than that.
    const double least = 1 - lengths[0] * lengths[0];
    const double after = Larger(before - removed, least * least * before);
    block.Once([&] {
      *gamma = RestoringScale(static_cast<float>(before), static_cast<float>(after));
      spectrum.at[Spectrum::kSquares] = before;
      spectrum.at[Spectrum::kRows] = rows;
    });
  }
};

/// For Map: adds a node's share to a component's change, rate (gammas * gradient - decay * theta).
struct ScaleGradient {
  const float* rate;
  const float* gammas;  ///< two
  float decay;
  DOPPIO_HD float operator()(float gradient, float theta, float so_far) const {
    return so_far + *rate * (gammas[0] * gammas[1] * gradient - decay * theta);
  }
};

/// The factor that shrinks each component's change to its own limit, and then all to a common one.
/// A limit of 0 is none.
struct LimitChanges {
  static constexpr int32 kThreads = 128;

  int32 count;
  const float* squares;  ///< of the changes' norms
  const float* limits;
  float common_limit;
  float* factors;

  static DOPPIO_HD float Shrinking(float square, float limit) {
    // A change that is not finite must not pass for a step of 0: NaN shows in the next objective.
    if (!(square < math::kInfinity<float>)) return square - square;
    return limit > 0 && square > limit * limit ? limit / math::Sqrt(square) : 1;
  }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 /*index*/) const {
    block.For(count, [&](int32 i) { factors[i] = Shrinking(squares[i], limits[i]); });
    const float all =
        block.Sum(count, [&](int32 i) { return factors[i] * factors[i] * squares[i]; });
    block.For(count, [&](int32 i) { factors[i] *= Shrinking(all, common_limit); });
  }
};

/// For Map.
struct AddChange {
  const float* factor;
  DOPPIO_HD float operator()(float theta, float change) const { return theta + *factor * change; }
};

/// The state of Adam (Kingma and Ba, 2015) that all parameters share.
struct AdamClock {
  static constexpr float kMeanDecay = 0.9F;
  static constexpr float kSquareDecay = 0.98F;
  static constexpr float kEpsilon = 1e-8F;

  /// For each average, 1 - decay^steps: what it would be of a constant 1.
  float* weights;

  /// For ForEach at one position: counts a step.
  DOPPIO_HD void operator()(int32 /*r*/, int32 /*c*/) const {
    weights[0] += (1 - kMeanDecay) * (1 - weights[0]);
    weights[1] += (1 - kSquareDecay) * (1 - weights[1]);
  }
};

/// For ForEach: a step of ascent with decoupled weight decay (Loshchilov and Hutter, 2019).
struct AdamStep {
  AdamClock clock;
  const float* rate;
  float weight_decay;
  View<float> gradient;
  View<float> means;
  View<float> squares;
  View<float> theta;

  DOPPIO_HD void operator()(int32 r, int32 c) const {
    const float g = gradient.Row(r)[c];
    float& mean = means.Row(r)[c];
    float& square = squares.Row(r)[c];
    float& value = theta.Row(r)[c];
    mean += (1 - AdamClock::kMeanDecay) * (g - mean);
    square += (1 - AdamClock::kSquareDecay) * (g * g - square);
    const float size = math::Sqrt(square / clock.weights[1]) + AdamClock::kEpsilon;
    value += *rate * (mean / clock.weights[0] / size - weight_decay * value);
  }
};

/// Turns P = M M' into the Q for which M + Q M is nearer to a semi-orthogonal matrix, times the
/// constraint if that is positive, and else times any number (Povey et al., 2018).
struct SemiOrthogonalStep {
  static constexpr int32 kThreads = 1024;

  float constraint;
  View<float> p;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 /*index*/) const {
    const int32 n = p.shape.rows;
    double sigma = double{constraint} * constraint;
    double speed = 0.125;
    if (constraint < 0) {
      const double trace = block.Sum(n, [&](int32 i) { return double{p.Row(i)[i]}; });
      const double squares = block.Sum(n * n, [&](int32 i) {
        const double x = p.Row(i / n)[i % n];
        return x * x;
      });
      if (trace == 0) return;  // M is zero, and so is P.
      sigma = squares / trace;
      const double spread = sigma * n / trace;
      speed *= spread > 1.1 ? 0.25 : spread > 1.02 ? 0.5 : 1;
    }
    const auto factor = static_cast<float>(-4 * speed / sigma);
    block.For(n, n, [&, diagonal = static_cast<float>(sigma)](int32 r, int32 c) {
      p.Row(r)[c] = factor * (p.Row(r)[c] - (r == c ? diagonal : 0));
    });
  }
};

}  // namespace doppio::detail::kernels
