/// Treating each block of a matrix's rows as a row of its own.
#pragma once

#include "doppio/cudamatrix/cu-matrix.h"
#include "nnet/components/checks.h"

namespace doppio::detail::nnet3 {

/// A matrix with no gaps between its rows.
class Packed : public CuMatrix<float> {
 public:
  Packed(int32 rows, int32 cols) : CuMatrix(rows, cols, kUndefined, kStrideEqualNumCols) {}
  explicit Packed(const CuMatrixBase<float>& a) : Packed(a.NumRows(), a.NumCols()) {
    CopyFromMat(a);
  }

  /// A view in which each row is cut into that many.
  CuSubMatrix<float> Cut(int32 blocks) const {
    const int32 rows = CheckedInt("the number of blocks", int64{NumRows()} * blocks, 1, INT32_MAX);
    return {Data(), rows, NumCols() / blocks, NumCols() / blocks};
  }
};

}  // namespace doppio::detail::nnet3
