/// A Fourier transform as the factoring of a polynomial, which needs no reordering. Node k of a
/// binary tree holds a remainder modulo x^n - w[k]^2. One level splits it into the remainders
/// modulo x^(n/2) - w[k] and x^(n/2) + w[k], which are nodes 2k and 2k + 1. The root of unity w[k]
/// is e^(i pi f), where the binary fraction f has the bits of k in reverse.
#pragma once

#include "kernels/jobs.h"

namespace doppio::detail::kernels {

struct alignas(16) Complex {
  double re;
  double im;
};

/// Splitting stops at this many coefficients, so every butterfly fills a vector.
inline constexpr int32 kLeafBits = 3;
inline constexpr int32 kLeaf = 1 << kLeafBits;

/// 2^bits complex numbers in a block's scratch.
template <int32 kBits>
struct ComplexTile {
  static constexpr int32 kPoints = 1 << kBits;
  static constexpr int32 kLeaves = kPoints / kLeaf;
  static constexpr int32 kPlane = kPoints + kLeaf;  // The gap spares conflicts in a CPU's cache.
  static constexpr int32 kDoubles = 2 * kPlane;

  double* data;

  DOPPIO_HD double& Re(int32 i) const { return data[i]; }
  DOPPIO_HD double& Im(int32 i) const { return data[kPlane + i]; }
};

/// (a, b) <- (a + w b, a - w b), or twice the inverse of that.
template <bool kSplit>
DOPPIO_HD void Butterfly(double w_re, double w_im, double& a_re, double& a_im, double& b_re,
                         double& b_im) {
  if constexpr (kSplit) {
    const double re = Fma(-w_im, b_im, Fma(w_re, b_re, a_re));
    const double im = Fma(w_im, b_re, Fma(w_re, b_im, a_im));
    b_re = Fma(2, a_re, -re);
    b_im = Fma(2, a_im, -im);
    a_re = re;
    a_im = im;
  } else {
    const double re = a_re - b_re;
    const double im = a_im - b_im;
    a_re += b_re;
    a_im += b_im;
    b_re = Fma(w_im, im, w_re * re);
    b_im = Fma(-w_im, re, w_re * im);
  }
}

/// Does kLevels levels in registers, from `depth` levels below the tile's own node.
template <bool kSplit, int32 kLevels, int32 kBits, class Block>
DOPPIO_HD void Pass(const Block& block, ComplexTile<kBits> tile, const Complex* roots, int32 node,
                    int32 depth) {
  constexpr int32 kRadix = 1 << kLevels;
  const int32 stride_bits = kBits - depth - kLevels;
  block.For(ComplexTile<kBits>::kLeaves / kRadix, kLeaf, [=](int32 row, int32 lane) {
    const int32 subtree = row >> (stride_bits - kLeafBits);
    const int32 at = (row << kLeafBits) + ((subtree * (kRadix - 1)) << stride_bits) + lane;
    double re[kRadix], im[kRadix];
    DOPPIO_UNROLL
    for (int32 i = 0; i < kRadix; ++i) {
      re[i] = tile.Re(at + (i << stride_bits));
      im[i] = tile.Im(at + (i << stride_bits));
    }
    DOPPIO_UNROLL
    for (int32 step = 0; step < kLevels; ++step) {
      const int32 level = kSplit ? step : kLevels - 1 - step;
      const int32 half = kRadix >> (level + 1);
      DOPPIO_UNROLL
      for (int32 pair = 0; pair < kRadix / 2; ++pair) {
        const int32 a = pair + pair / half * half;
        const Complex& w = roots[(((node << depth) + subtree) << level) + pair / half];
        Butterfly<kSplit>(w.re, w.im, re[a], im[a], re[a + half], im[a + half]);
      }
    }
    DOPPIO_UNROLL
    for (int32 i = 0; i < kRadix; ++i) {
      tile.Re(at + (i << stride_bits)) = re[i];
      tile.Im(at + (i << stride_bits)) = im[i];
    }
  });
}

/// Splits a tile that holds `node` by `levels` levels, or joins it again.
template <bool kSplit, int32 kBits, class Block>
DOPPIO_HD void Transform(const Block& block, ComplexTile<kBits> tile, const Complex* roots,
                         int32 node, int32 levels) {
  for (int32 done = 0; done < levels; done += 3) {
    const int32 count = Smaller(levels - done, 3);
    const int32 depth = kSplit ? done : levels - done - count;
    if (count == 3) {
      Pass<kSplit, 3>(block, tile, roots, node, depth);
    } else if (count == 2) {
      Pass<kSplit, 2>(block, tile, roots, node, depth);
    } else {
      Pass<kSplit, 1>(block, tile, roots, node, depth);
    }
  }
}

}  // namespace doppio::detail::kernels
