/// The few internals of Kaldi's CUDA layer that programs reach for.
#pragma once

#include <string>

#include "doppio/cudamatrix/cu-matrix.h"

#define CU1DBLOCK 256

#define CU_SAFE_CALL(call)                                                             \
  do {                                                                                 \
    if (const int doppio_status = static_cast<int>(call)) {                            \
      throw ::doppio::Error(#call " gave the error " + std::to_string(doppio_status)); \
    }                                                                                  \
  } while (false)

// NOLINTBEGIN(readability-identifier-naming)

/// A template, so that CUDA's own function wins if a program includes its header.
template <class = void>
int cudaGetLastError() {
  return doppio::detail::TakeLastGpuError();
}

namespace kaldi {

inline doppio::int32 n_blocks(doppio::int32 size, doppio::int32 block_size) {
  return static_cast<doppio::int32>(doppio::detail::CeilDiv(size, block_size));
}

/// Writes `blocks` numbers that add up to the sum of n elements, which lie `step` apart.
template <class Real>
void cuda_vec_sum(int blocks, int /*threads*/, const Real* v, Real* out, int n, int step) {
  doppio::CuSubVector<Real> sums(out, blocks);
  sums.SetZero();
  if (n == 0) return;
  if (step == 1) {
    sums.Range(0, 1).AddColSumMat(1, doppio::CuSubMatrix<Real>(v, 1, n, n), 0);
  } else {
    sums.Range(0, 1).AddRowSumMat(1, doppio::CuSubMatrix<Real>(v, n, 1, step), 0);
  }
}

}  // namespace kaldi

// NOLINTEND(readability-identifier-naming)
