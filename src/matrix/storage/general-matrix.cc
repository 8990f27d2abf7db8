#include "doppio/matrix/general-matrix.h"

#include <algorithm>
#include <array>

#include "doppio/base/io-funcs.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

template <class Real>
Matrix<Real> PickRows(const MatrixBase<Real>& a, const std::vector<int32>& rows) {
  Matrix<Real> picked(LengthOf(__func__, rows.size()), a.NumCols(), kUndefined);
  picked.CopyRows(a, rows);
  return picked;
}

template <class Real>
SparseMatrix<Real> PickRows(const SparseMatrix<Real>& a, const std::vector<int32>& rows) {
  SparseMatrix<Real> picked;
  picked.SelectRows(rows, a);
  return picked;
}

/// A compressed matrix gives a full one.
template <class Real>
BasicGeneralMatrix<Real> PickRows(const BasicGeneralMatrix<Real>& a,
                                  const std::vector<int32>& rows) {
  if (a.Type() == kSparseMatrix) {
    return BasicGeneralMatrix<Real>(PickRows(a.GetSparseMatrix(), rows));
  }
  Matrix<Real> full = a.Type() == kFullMatrix
                          ? PickRows(a.GetFullMatrix(), rows)
                          : PickRows(Matrix<Real>(a.GetCompressedMatrix()), rows);
  BasicGeneralMatrix<Real> picked;
  picked.SwapFullMatrix(&full);
  return picked;
}

std::vector<int32> MarkedRows(const char* call, const std::vector<bool>& keep, int32 rows) {
  CheckSameDim(call, "keep", std::ssize(keep), rows);
  std::vector<int32> marked;
  for (int32 r = 0; r < rows; ++r) {
    if (keep[r]) marked.push_back(r);
  }
  if (marked.empty()) Fail("{}: none of the {} rows is kept", call, rows);
  return marked;
}

}  // namespace

template <class Real>
void BasicGeneralMatrix<Real>::CheckType(const char* call, GeneralMatrixType wanted) const {
  constexpr std::array kNames = {"full", "compressed", "sparse"};
  if (NumRows() > 0 && Type() != wanted) Fail("{}: the matrix is {}", call, kNames[Type()]);
}

template <class Real>
const Matrix<Real>& BasicGeneralMatrix<Real>::GetFullMatrix() const {
  CheckType(__func__, kFullMatrix);
  return full_;
}

template <class Real>
void BasicGeneralMatrix<Real>::SwapFullMatrix(Matrix<Real>* a) {
  CheckType(__func__, kFullMatrix);
  full_.Swap(a);
}

template <class Real>
const CompressedMatrix& BasicGeneralMatrix<Real>::GetCompressedMatrix() const {
  CheckType(__func__, kCompressedMatrix);
  return compressed_;
}

template <class Real>
void BasicGeneralMatrix<Real>::SwapCompressedMatrix(CompressedMatrix* a) {
  CheckType(__func__, kCompressedMatrix);
  compressed_.Swap(a);
}

template <class Real>
const SparseMatrix<Real>& BasicGeneralMatrix<Real>::GetSparseMatrix() const {
  CheckType(__func__, kSparseMatrix);
  return sparse_;
}

template <class Real>
void BasicGeneralMatrix<Real>::SwapSparseMatrix(SparseMatrix<Real>* a) {
  CheckType(__func__, kSparseMatrix);
  sparse_.Swap(a);
}

template <class Real>
void BasicGeneralMatrix<Real>::Compress() {
  if (Type() == kFullMatrix) *this = BasicGeneralMatrix(CompressedMatrix(full_));
}

template <class Real>
void BasicGeneralMatrix<Real>::Uncompress() {
  if (Type() != kCompressedMatrix) return;
  full_ = Matrix<Real>(compressed_);
  compressed_.Clear();
}

template <class Real>
void BasicGeneralMatrix<Real>::Scale(Real factor) {
  full_.Scale(factor);
  compressed_.Scale(static_cast<float>(factor));
  sparse_.Scale(factor);
}

template <class Real>
void BasicGeneralMatrix<Real>::GetMatrix(Matrix<Real>* a) const {
  a->Resize(NumRows(), NumCols(), kUndefined);
  CopyToMat(a);
}

template <class Real>
template <class Other, class Space>
void BasicGeneralMatrix<Real>::CopyToMat(MatrixOps<Other, Space>* a, MatrixTransposeType t) const {
  if (Type() == kSparseMatrix) return SparseOps<Other, Space>(sparse_).CopyToMat(a, t);
  if (Type() == kCompressedMatrix) return a->CopyFromMat(Matrix<Other>(compressed_), t);
  a->CopyFromMat(full_, t);
}

template <class Real>
template <class Other, class Space>
void BasicGeneralMatrix<Real>::AddToMat(Real alpha, MatrixOps<Other, Space>* a,
                                        MatrixTransposeType t) const {
  if (Type() == kSparseMatrix) {
    SparseIn<Other, Space> sparse;
    sparse.CopyFromSmat(sparse_);
    return a->AddSmat(static_cast<Other>(alpha), sparse, t);
  }
  Dense<Other, Space> full(NumRows(), NumCols(), kUndefined);
  CopyToMat(&full);
  a->AddMat(static_cast<Other>(alpha), full, t);
}

template <class Real>
void BasicGeneralMatrix<Real>::Write(std::ostream& out, bool binary) const {
  if (Type() == kSparseMatrix) return sparse_.Write(out, binary);
  if (Type() == kCompressedMatrix) return compressed_.Write(out, binary);
  full_.Write(out, binary);
}

template <class Real>
void BasicGeneralMatrix<Real>::Read(std::istream& in, bool binary) {
  BasicGeneralMatrix read;
  const int first = Peek(in, binary);
  if (first == (binary ? 'S' : 'r')) {
    read.sparse_.Read(in, binary);
  } else if (binary && first == 'C') {
    read.compressed_.Read(in, binary);
  } else {
    read.full_.Read(in, binary);
  }
  Swap(&read);
}

template <class Real>
void AppendGeneralMatrixRows(const std::vector<const Given<BasicGeneralMatrix<Real>>*>& parts,
                             BasicGeneralMatrix<Real>* result) {
  size_t rows = 0;
  MatrixIndexT cols = 0;
  bool all_sparse = true;
  for (const auto* part : parts) {
    if (part->NumRows() == 0) continue;
    DOPPIO_CHECK(rows == 0 || part->NumCols() == cols, "one part has {} columns and another {}",
                 cols, part->NumCols());
    rows += part->NumRows();
    cols = part->NumCols();
    all_sparse = all_sparse && part->Type() == kSparseMatrix;
  }
  if (all_sparse) {
    std::vector<SparseMatrix<Real>> copies;
    copies.reserve(parts.size());
    for (const auto* part : parts) copies.push_back(part->GetSparseMatrix());
    SparseMatrix<Real> whole;
    whole.AppendSparseMatrixRows(&copies);
    result->Clear();
    return result->SwapSparseMatrix(&whole);
  }
  Matrix<Real> whole(LengthOf(__func__, rows), cols, kUndefined);
  MatrixIndexT row = 0;
  for (const auto* part : parts) {
    SubMatrix<Real> block = whole.Range(row, part->NumRows(), 0, part->NumCols());
    part->CopyToMat(&block);
    row += part->NumRows();
  }
  result->Clear();
  result->SwapFullMatrix(&whole);
}

template <class Real>
void ExtractRowRangeWithPadding(const BasicGeneralMatrix<Real>& a, int32 row, int32 rows,
                                BasicGeneralMatrix<Real>* result) {
  CheckLength(__func__, rows);
  if (rows == 0) return result->Clear();
  DOPPIO_CHECK(a.NumRows() > 0, "the matrix is empty, so it has no row to repeat");
  if (a.Type() == kCompressedMatrix) {
    *result = BasicGeneralMatrix<Real>(
        CompressedMatrix(a.GetCompressedMatrix(), row, rows, 0, a.NumCols(), /*pad=*/true));
    return;
  }
  std::vector<int32> nearest(rows);
  for (int64 r = 0; r < rows; ++r) nearest[r] = std::clamp<int64>(row + r, 0, a.NumRows() - 1);
  *result = PickRows(a, nearest);
}

template <class Real>
void FilterMatrixRows(const MatrixBase<Real>& a, const std::vector<bool>& keep,
                      Matrix<Real>* result) {
  *result = PickRows(a, MarkedRows(__func__, keep, a.NumRows()));
}

template <class Real>
void FilterSparseMatrixRows(const SparseMatrix<Real>& a, const std::vector<bool>& keep,
                            SparseMatrix<Real>* result) {
  *result = PickRows(a, MarkedRows(__func__, keep, a.NumRows()));
}

template <class Real>
void FilterGeneralMatrixRows(const BasicGeneralMatrix<Real>& a, const std::vector<bool>& keep,
                             BasicGeneralMatrix<Real>* result) {
  const std::vector<int32> marked = MarkedRows(__func__, keep, a.NumRows());
  *result = marked.size() == keep.size() ? a : PickRows(a, marked);
}

#define DOPPIO_INSTANTIATE_MIX(Real, Space, Other)                                                 \
  template void BasicGeneralMatrix<Real>::CopyToMat(MatrixOps<Other, Space>*, MatrixTransposeType) \
      const;                                                                                       \
  template void BasicGeneralMatrix<Real>::AddToMat(Real, MatrixOps<Other, Space>*,                 \
                                                   MatrixTransposeType) const;
DOPPIO_FOR_EACH_MIX(DOPPIO_INSTANTIATE_MIX)

#define DOPPIO_INSTANTIATE(Real)                                                                   \
  template void ExtractRowRangeWithPadding(const BasicGeneralMatrix<Real>&, int32, int32,          \
                                           BasicGeneralMatrix<Real>*);                             \
  template void FilterMatrixRows(const MatrixBase<Real>&, const std::vector<bool>&,                \
                                 Matrix<Real>*);                                                   \
  template void FilterSparseMatrixRows(const SparseMatrix<Real>&, const std::vector<bool>&,        \
                                       SparseMatrix<Real>*);                                       \
  template void FilterGeneralMatrixRows(const BasicGeneralMatrix<Real>&, const std::vector<bool>&, \
                                        BasicGeneralMatrix<Real>*);                                \
  template class BasicGeneralMatrix<Real>;                                                         \
  template void AppendGeneralMatrixRows(const std::vector<const BasicGeneralMatrix<Real>*>&,       \
                                        BasicGeneralMatrix<Real>*);
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
