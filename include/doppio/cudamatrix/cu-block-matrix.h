/// Block-diagonal matrices on the device.
#pragma once

#include <ostream>
#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio {

/// Block diagonal. The blocks follow each other corner to corner, and need not be square.
template <class Real>
class DOPPIO_API CuBlockMatrix {
 public:
  CuBlockMatrix() = default;
  /// No block may be empty.
  CuBlockMatrix(std::vector<CuMatrix<Real>> blocks);  // NOLINT(google-explicit-constructor)

  MatrixIndexT NumRows() const { return corners_.empty() ? 0 : corners_.back().rows; }
  MatrixIndexT NumCols() const { return corners_.empty() ? 0 : corners_.back().cols; }
  MatrixIndexT NumBlocks() const { return static_cast<MatrixIndexT>(blocks_.size()); }
  MatrixIndexT MaxBlockRows() const;
  MatrixIndexT MaxBlockCols() const;
  CuSubMatrix<Real> Block(MatrixIndexT i) const;

  void Swap(CuBlockMatrix* other) noexcept { std::swap(*this, *other); }

  /// Takes the parts of a full-size A that lie on the blocks.
  void CopyFromMat(const CuMatrixBase<Real>& a);
  /// S = beta S + alpha op(A) op(B), inside the blocks.
  void AddMatMat(Real alpha, const CuMatrixBase<Real>& a, MatrixTransposeType ta,
                 const CuMatrixBase<Real>& b, MatrixTransposeType tb, Real beta);

  /// In Kaldi's binary or text form.
  void Write(std::ostream& out, bool binary) const;
  void Read(std::istream& in, bool binary);

 private:
  friend class CuMatrixBase<Real>;

  std::vector<CuMatrix<Real>> blocks_;
  std::vector<detail::Shape> corners_;  ///< where each block starts, and where the last one ends
};

template <class Real>
std::ostream& operator<<(std::ostream& out, const CuBlockMatrix<Real>& b) {
  out << "<CuBlockMatrix> " << b.NumBlocks() << ' ';
  for (MatrixIndexT i = 0; i < b.NumBlocks(); ++i) out << b.Block(i);
  return out << "</CuBlockMatrix> ";
}

}  // namespace doppio
