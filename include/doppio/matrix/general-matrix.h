/// A host matrix that may be full, compressed or sparse, as Kaldi's tables store them.
#pragma once

#include "doppio/matrix/compressed-matrix.h"
#include "doppio/matrix/sparse-matrix.h"

namespace doppio {

enum GeneralMatrixType { kFullMatrix = 0, kCompressedMatrix = 1, kSparseMatrix = 2 };

/// A full, a compressed or a sparse host matrix. An empty one counts as full, and serves as any.
template <class Real>
class DOPPIO_API BasicGeneralMatrix {
 public:
  BasicGeneralMatrix() = default;
  explicit BasicGeneralMatrix(const MatrixBase<Real>& a) : full_(a) {}
  explicit BasicGeneralMatrix(CompressedMatrix a) : compressed_(std::move(a)) {}
  explicit BasicGeneralMatrix(SparseMatrix<Real> a) : sparse_(std::move(a)) {}

  BasicGeneralMatrix& operator=(const MatrixBase<Real>& a) { return *this = BasicGeneralMatrix(a); }
  BasicGeneralMatrix& operator=(const CompressedMatrix& a) { return *this = BasicGeneralMatrix(a); }
  BasicGeneralMatrix& operator=(const SparseMatrix<Real>& a) {
    return *this = BasicGeneralMatrix(a);
  }

  GeneralMatrixType Type() const {
    if (sparse_.NumRows() > 0) return kSparseMatrix;
    return compressed_.NumRows() > 0 ? kCompressedMatrix : kFullMatrix;
  }
  MatrixIndexT NumRows() const {
    return full_.NumRows() + compressed_.NumRows() + sparse_.NumRows();
  }
  MatrixIndexT NumCols() const {
    return full_.NumCols() + compressed_.NumCols() + sparse_.NumCols();
  }

  /// These throw if the matrix is of another kind.
  const Matrix<Real>& GetFullMatrix() const;
  const CompressedMatrix& GetCompressedMatrix() const;
  const SparseMatrix<Real>& GetSparseMatrix() const;
  void SwapFullMatrix(Matrix<Real>* a);
  void SwapCompressedMatrix(CompressedMatrix* a);
  void SwapSparseMatrix(SparseMatrix<Real>* a);

  /// These convert between the full and the compressed kind. A sparse matrix is left as it is.
  void Compress();
  void Uncompress();
  void Clear() { *this = BasicGeneralMatrix(); }
  void Swap(BasicGeneralMatrix* other) noexcept { std::swap(*this, *other); }
  void Scale(Real factor);

  /// Resizes A.
  void GetMatrix(Matrix<Real>* a) const;
  /// A = op(S), or A += alpha op(S), on the host or the device.
  template <class Other, class Space>
  void CopyToMat(MatrixOps<Other, Space>* a, MatrixTransposeType t = kNoTrans) const;
  template <class Other, class Space>
  void AddToMat(Real alpha, MatrixOps<Other, Space>* a, MatrixTransposeType t = kNoTrans) const;

  /// Stored as a full, compressed or sparse matrix, whichever it is.
  void Write(std::ostream& out, bool binary) const;
  void Read(std::istream& in, bool binary);

 private:
  void CheckType(const char* call, GeneralMatrixType wanted) const;

  // At most one is not empty.
  Matrix<Real> full_;
  CompressedMatrix compressed_;
  SparseMatrix<Real> sparse_;
};

using GeneralMatrix = BasicGeneralMatrix<BaseFloat>;

/// Puts the parts one below the other. The result is sparse if all of them are, and else full.
template <class Real>
DOPPIO_API void AppendGeneralMatrixRows(
    const std::vector<const detail::Given<BasicGeneralMatrix<Real>>*>& parts,
    BasicGeneralMatrix<Real>* result);

// The calls below resize their result, which may be the source.

/// `rows` rows from `row` on. Those beyond either end of A repeat the nearest one. The result is of
/// A's kind.
template <class Real>
DOPPIO_API void ExtractRowRangeWithPadding(const BasicGeneralMatrix<Real>& a, int32 row, int32 rows,
                                           BasicGeneralMatrix<Real>* result);

/// These keep the rows that are marked, and throw if none is.
template <class Real>
DOPPIO_API void FilterMatrixRows(const MatrixBase<Real>& a, const std::vector<bool>& keep,
                                 Matrix<Real>* result);
template <class Real>
DOPPIO_API void FilterSparseMatrixRows(const SparseMatrix<Real>& a, const std::vector<bool>& keep,
                                       SparseMatrix<Real>* result);
template <class Real>
void FilterCompressedMatrixRows(const CompressedMatrix& a, const std::vector<bool>& keep,
                                Matrix<Real>* result) {
  FilterMatrixRows(Matrix<Real>(a), keep, result);
}
/// A compressed matrix that loses a row becomes a full one.
template <class Real>
DOPPIO_API void FilterGeneralMatrixRows(const BasicGeneralMatrix<Real>& a,
                                        const std::vector<bool>& keep,
                                        BasicGeneralMatrix<Real>* result);

}  // namespace doppio
