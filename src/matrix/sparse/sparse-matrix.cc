#include "doppio/matrix/sparse-matrix.h"

#include <iterator>
#include <ostream>

#include "matrix/bodies.h"
#include "matrix/storage/serialize.h"

namespace doppio {

template <class Real>
SparseMatrix<Real>::SparseMatrix(
    MatrixIndexT cols, const std::vector<std::vector<std::pair<MatrixIndexT, Real>>>& rows) {
  rows_.reserve(LengthOf(__func__, rows.size()));
  for (const auto& pairs : rows) rows_.emplace_back(cols, pairs);
}

template <class Real>
SparseMatrix<Real>::SparseMatrix(const MatrixBase<Real>& a) {
  rows_.reserve(a.NumRows());
  for (MatrixIndexT r = 0; r < a.NumRows(); ++r) rows_.emplace_back(a.Row(r));
}

template <class Real>
MatrixIndexT SparseMatrix<Real>::NumElements() const {
  size_t count = 0;
  for (const SparseVector<Real>& row : rows_) count += row.NumElements();
  return LengthOf(__func__, count);
}

template <class Real>
void SparseMatrix<Real>::SetRow(MatrixIndexT r, SparseVector<Real> row) {
  CheckRange(__func__, "rows", r, 1, NumRows());
  DOPPIO_CHECK_DIM(row, NumCols());
  rows_[r] = std::move(row);
}

template <class Real>
void SparseMatrix<Real>::Resize(MatrixIndexT rows, MatrixIndexT cols, MatrixResizeType resize) {
  CheckLength(__func__, rows);
  CheckLength(__func__, cols);
  rows_.resize(rows);
  for (SparseVector<Real>& row : rows_) row.Resize(cols, resize);
}

template <class Real>
void SparseMatrix<Real>::SelectRows(const std::vector<int32>& ix, const SparseMatrix& a) {
  std::vector<SparseVector<Real>> rows;
  rows.reserve(ix.size());
  for (const int32 r : ix) rows.push_back(a.Row(r));
  rows_.swap(rows);
}

template <class Real>
void SparseMatrix<Real>::AppendSparseMatrixRows(std::vector<SparseMatrix>* parts) {
  MatrixIndexT cols = -1;
  for (const SparseMatrix& part : *parts) {
    if (part.NumRows() == 0) continue;
    DOPPIO_CHECK(cols < 0 || part.NumCols() == cols, "one part has {} columns and another {}", cols,
                 part.NumCols());
    cols = part.NumCols();
  }
  std::vector<SparseVector<Real>> rows;
  for (SparseMatrix& part : *parts)
    std::move(part.rows_.begin(), part.rows_.end(), std::back_inserter(rows));
  rows_.swap(rows);
  parts->clear();
}

template <class Real>
void SparseMatrix<Real>::Scale(Real factor) {
  for (SparseVector<Real>& row : rows_) row.Scale(factor);
}

template <class Real>
void SparseMatrix<Real>::SetRandn(double zero_probability) {
  Ops drawn(*this);
  drawn.SetRandn(zero_probability);
  drawn.CopyToSmat(this);
}

template <class Real>
void SparseMatrix<Real>::Write(std::ostream& out, bool binary) const {
  WriteCount(out, binary, "SM", "rows=", NumRows());
  for (const SparseVector<Real>& row : rows_) row.Write(out, binary);
  if (!binary) out << '\n';
}

template <class Real>
void SparseMatrix<Real>::Read(std::istream& in, bool binary) {
  const int32 count = ReadCount(in, binary, "SM", "rows=");
  std::vector<SparseVector<Real>> rows;
  for (int32 r = 1; r <= count; ++r) {
    WithLocation(fmt::format("row {}", r), [&] { rows.emplace_back().Read(in, binary); });
    DOPPIO_CHECK(rows.back().Dim() == rows[0].Dim(), "row {} has the length {} but row 1 has {}", r,
                 rows.back().Dim(), rows[0].Dim());
  }
  rows_.swap(rows);
}

template class SparseMatrix<float>;
template class SparseMatrix<double>;

}  // namespace doppio
