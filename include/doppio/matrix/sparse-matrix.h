/// Sparse matrices in host memory.
#pragma once

#include "doppio/matrix/matrix.h"
#include "doppio/matrix/sparse-ops.h"
#include "doppio/matrix/sparse-vector.h"

namespace doppio {

/// A list of sparse rows, in host memory. sparse-ops.h describes the calls that CuSparseMatrix has
/// too.
template <class Real>
class DOPPIO_API SparseMatrix {
  using Ops = SparseOps<Real, detail::Host>;

 public:
  SparseMatrix() = default;
  SparseMatrix(MatrixIndexT rows, MatrixIndexT cols) { Resize(rows, cols); }
  /// From the pairs of each row, as SparseVector takes them.
  SparseMatrix(MatrixIndexT cols,
               const std::vector<std::vector<std::pair<MatrixIndexT, Real>>>& rows);
  explicit SparseMatrix(const MatrixBase<Real>& a);
  SparseMatrix(const SparseMatrix& a, MatrixTransposeType t) { CopyFromSmat(a, t); }
  SparseMatrix(const std::vector<int32>& ix, int32 cols, MatrixTransposeType t = kNoTrans) {
    Ops(ix, cols, t).CopyToSmat(this);
  }
  SparseMatrix(const std::vector<int32>& ix, const VectorBase<Real>& weights, int32 cols,
               MatrixTransposeType t = kNoTrans) {
    Ops(ix, weights, cols, t).CopyToSmat(this);
  }

  MatrixIndexT NumRows() const { return static_cast<MatrixIndexT>(rows_.size()); }
  MatrixIndexT NumCols() const { return rows_.empty() ? 0 : rows_[0].Dim(); }
  MatrixIndexT NumElements() const;
  Real Sum() const { return Ops(*this).Sum(); }
  Real FrobeniusNorm() const { return Ops(*this).FrobeniusNorm(); }

  const SparseVector<Real>& Row(MatrixIndexT r) const {
    detail::CheckRange("Row", "rows", r, 1, NumRows());
    return rows_[r];
  }
  void SetRow(MatrixIndexT r, SparseVector<Real> row);
  SparseVector<Real>* Data() { return rows_.data(); }
  const SparseVector<Real>* Data() const { return rows_.data(); }

  void Resize(MatrixIndexT rows, MatrixIndexT cols, MatrixResizeType resize = kSetZero);
  void Swap(SparseMatrix* other) noexcept { rows_.swap(other->rows_); }

  template <class Other>
  void CopyFromSmat(const SparseMatrix<Other>& a, MatrixTransposeType t = kNoTrans) {
    Ops rows(a);
    if (t == kTrans) rows.CopyFromSmat(rows, kTrans);
    rows.CopyToSmat(this);
  }
  template <class Other>
  void CopyToSmat(SparseMatrix<Other>* a) const {
    a->CopyFromSmat(*this);
  }
  template <class Other>
  void CopyToMat(MatrixBase<Other>* a, MatrixTransposeType t = kNoTrans) const {
    Ops(*this).CopyToMat(a, t);
  }
  void CopyElementsToVec(VectorBase<Real>* v) const { Ops(*this).CopyElementsToVec(v); }
  /// A += alpha op(S)
  void AddToMat(Real alpha, MatrixBase<Real>* a, MatrixTransposeType t = kNoTrans) const {
    a->AddSmat(alpha, *this, t);
  }
  void SelectRows(const std::vector<int32>& ix, const SparseMatrix& a);
  /// S becomes the parts, one below the other, and the list is emptied.
  void AppendSparseMatrixRows(std::vector<SparseMatrix>* parts);

  void Scale(Real factor);
  void SetRandn(double zero_probability);

  void Write(std::ostream& out, bool binary) const;
  void Read(std::istream& in, bool binary);

 private:
  std::vector<SparseVector<Real>> rows_;
};

}  // namespace doppio
