/// The few internals of Kaldi's CUDA layer that programs reach for.
#pragma once

#include <string>

#include "doppio/compat/kaldi-matrixdim.h"
#include "doppio/cudamatrix/cu-matrix.h"

/// Every Cu call has an NVTX range already.
#define NVTX_RANGE(name)

#define CU_SAFE_CALL(call)                                                             \
  do {                                                                                 \
    if (const int doppio_status = static_cast<int>(call)) {                            \
      throw ::doppio::Error(#call " gave the error " + std::to_string(doppio_status)); \
    }                                                                                  \
  } while (false)

// NOLINTBEGIN(readability-identifier-naming)

namespace kaldi {

struct CuMemoryAllocator {
  void PrintMemoryUsage() const { doppio::CuDevice::Instantiate().PrintMemoryUsage(); }
};
inline CuMemoryAllocator g_cuda_allocator;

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
