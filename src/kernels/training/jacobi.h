/// The eigenvectors of a small positive semi-definite matrix, by one block.
///
/// With Z = U'U by Cholesky, pairs of U's rows are rotated until all are orthogonal. They are then
/// the eigenvectors, and their squared lengths the eigenvalues (Veselic and Hari, 1989). Unlike the
/// two-sided method it works on one matrix, by rows, and with one barrier for each round.
#pragma once

#include "doppio/kernels/ops/math.h"
#include "kernels/blocks.h"

namespace doppio::detail::kernels {

struct Jacobi {
  /// Z must be scaled to this trace: the product of any two squared lengths then fits a float.
  static constexpr float kTrace = 0x1p60F;

  /// Rows have zeros after them, up to this.
  static DOPPIO_HD int32 Stride(int32 n) { return (n + 3) & ~3; }

  int32 n;
  float* u;  ///< n rows, aligned to 16 bytes. It starts as Z, of which the upper triangle is read.
  float* values;  ///< n, in no order
  float* spare;   ///< n

  template <class Block>
  DOPPIO_HD void Solve(const Block& block) const {
    constexpr int32 kMaxSweeps = 30;
    Factorize(block);
    const int32 even = n + n % 2;
    bool converged = false;
    for (int32 sweep = 0;; ++sweep) {
      block.Share(n, [&](const auto& sub_warp, int32 i) {
        const float sum = sub_warp.Sum(n, [x = Row(i)](int32 c) { return x[c] * x[c]; });
        sub_warp.Once([&] { values[i] = sum, spare[i] = 0; });
      });
      if (converged || sweep == kMaxSweeps) return;
      // A round-robin tournament, in which the last row keeps its seat.
      const int32 seats = even - 1;
      for (int32 round = 0; round < seats; ++round) {
        block.Share(even / 2, [&](const auto& sub_warp, int32 k) {
          const int32 p = round + k - (round + k >= seats ? seats : 0);
          const int32 q = k == 0 ? seats : round - k + (round < k ? seats : 0);
          if (q < n) Rotate(sub_warp, p, q);
        });
      }
      converged = block.Max(n, [&](int32 i) { return spare[i]; }) == 0;
    }
  }

  DOPPIO_HD float* Row(int32 i) const { return u + i * Stride(n); }

 private:
  static DOPPIO_HD float RoughInverseSqrt(float x) {
#ifdef __CUDA_ARCH__
    return rsqrtf(x);
#else
    return 1 / math::Sqrt(x);
#endif
  }

  /// A pivot that is lost in rounding counts as a tiny one, with nothing beside it.
  template <class Block>
  DOPPIO_HD void Factorize(const Block& block) const {
    constexpr float kNoise = 0x1p-20F;
    float* floors = spare;
    block.For(n, [&](int32 i) { floors[i] = kNoise * Larger(Row(i)[i], kNoise); });
    for (int32 k = 0; k + 1 < n; ++k) {
      const float* pivot = Row(k);
      if (!(pivot[k] > floors[k])) continue;
      const float inverse = 1 / pivot[k];
      block.Share(n - 1 - k, [&](const auto& sub_warp, int32 below) {
        const int32 i = k + 1 + below;
        const float factor = pivot[i] * inverse;
        sub_warp.For(n - i, [=, x = Row(i) + i, y = pivot + i](int32 c) { x[c] -= factor * y[c]; });
      });
    }
    block.For(n, [&](int32 i) { values[i] = Row(i)[i]; });
    block.Share(n, [&](const auto& sub_warp, int32 i) {
      const float root = math::Sqrt(Larger(floors[i], values[i]));
      const float scale = values[i] > floors[i] ? 1 / root : 0;
      sub_warp.For(Stride(n), [=, this, x = Row(i)](int32 c) {
        x[c] = c > i && c < n ? x[c] * scale : c == i ? root : 0;
      });
    });
  }

  /// Makes two rows orthogonal. If they were far from it, it marks that in `spare`.
  template <class SubWarp>
  DOPPIO_HD void Rotate(const SubWarp& sub_warp, int32 p, int32 q) const {
    constexpr float kLeastCosine = 1e-7F;
    // Convergence is quadratic, so a sweep that meets no larger cosine leaves only rounding.
    constexpr float kLastCosine = 1e-4F;
    const float a = values[p];
    const float b = values[q];
    sub_warp.Rotate(Row(p), Row(q), Stride(n), [&](float dot) -> Angle {
      if (!(dot * dot > kLeastCosine * kLeastCosine * (a * b))) return {};
      // From the double angle, with no division. Only the pair's length has to be exact.
      const float half = (b - a) / 2;
      const float inverse = RoughInverseSqrt(half * half + dot * dot);
      const float square = (1 + math::Abs(half) * inverse) / 2;
      const float secant = RoughInverseSqrt(square);
      const float cosine = square * secant;
      const float sine = (half < 0 ? -dot : dot) * inverse * secant / 2;
      const float shift = sine * secant * dot;
      sub_warp.Once([&] {
        values[p] = Larger(a - shift, kLeastCosine * a);
        values[q] = Larger(b + shift, kLeastCosine * b);
        if (dot * dot > kLastCosine * kLastCosine * (a * b)) spare[p] = 1;
      });
      const float excess = ((cosine - 1) * (cosine + 1) + sine * sine) / 2;
      return {cosine - excess * cosine, sine - excess * sine};
    });
  }
};

}  // namespace doppio::detail::kernels
