/// Functors as a user would write them, which files of both compilers share.
#pragma once

#include <algorithm>
#include <cmath>

#include "doppio/fused/fused.h"

namespace doppio::test {

/// sigmoid(max(a / 2 + u, 0) b + 1)
struct Gate {
  template <class T>
  DOPPIO_HD T operator()(T a, T u, T b) const {
    return 1 / (1 + fused::Exp(-(std::max(T(0.5) * a + u, T(0)) * b + 1)));
  }
};

/// Each row with the mean 0 and the variance 1, then times a gain and plus a bias.
template <class T>
struct LayerNorm {
  T epsilon;

  template <class Row>
  DOPPIO_HD auto operator()(const Row& row) const {
    const T n = row.NumCols();
    const T mean = row.Reduce(fused::Sum{}, [](T x, T, T) { return x; }) / n;
    const T squares = row.Reduce(fused::Sum{}, [=](T x, T, T) { return (x - mean) * (x - mean); });
    const T scale = 1 / std::sqrt(squares / n + epsilon);
    return [=](T x, T gain, T bias) { return (x - mean) * scale * gain + bias; };
  }
};

}  // namespace doppio::test
