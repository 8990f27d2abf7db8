#include "doppio/cudamatrix/cu-block-matrix.h"

#include "matrix/bodies.h"

namespace doppio {
namespace {

/// The part of A that is the block of op(A) with this corner and shape.
template <class Real>
CuSubMatrix<Real> Part(const CuMatrixBase<Real>& a, MatrixTransposeType t, Shape corner,
                       Shape shape) {
  corner = ShapeOf(corner, t);
  shape = ShapeOf(shape, t);
  return a.Range(corner.rows, shape.rows, corner.cols, shape.cols);
}

}  // namespace

template <class Real>
CuBlockMatrix<Real>::CuBlockMatrix(std::vector<CuMatrix<Real>> blocks)
    : blocks_(std::move(blocks)), corners_(1) {
  for (const CuMatrix<Real>& block : blocks_) {
    DOPPIO_CHECK(block.NumRows() > 0, "block {} is empty", corners_.size() - 1);
    corners_.push_back({LengthOf(__func__, int64{NumRows()} + block.NumRows()),
                        LengthOf(__func__, int64{NumCols()} + block.NumCols())});
  }
}

template <class Real>
MatrixIndexT CuBlockMatrix<Real>::MaxBlockRows() const {
  MatrixIndexT most = 0;
  for (const CuMatrix<Real>& block : blocks_) most = Larger(most, block.NumRows());
  return most;
}

template <class Real>
MatrixIndexT CuBlockMatrix<Real>::MaxBlockCols() const {
  MatrixIndexT most = 0;
  for (const CuMatrix<Real>& block : blocks_) most = Larger(most, block.NumCols());
  return most;
}

template <class Real>
CuSubMatrix<Real> CuBlockMatrix<Real>::Block(MatrixIndexT i) const {
  CheckRange(__func__, "blocks", i, 1, NumBlocks());
  return blocks_[i].RowRange(0, blocks_[i].NumRows());
}

template <class Real>
void CuBlockMatrix<Real>::CopyFromMat(const CuMatrixBase<Real>& a) {
  CheckSameShape(__func__, "a", a.View().shape, {NumRows(), NumCols()});
  for (MatrixIndexT i = 0; i < NumBlocks(); ++i)
    blocks_[i].CopyFromMat(Part(a, kNoTrans, corners_[i], blocks_[i].View().shape));
}

template <class Real>
void CuBlockMatrix<Real>::AddMatMat(Real alpha, const CuMatrixBase<Real>& a, MatrixTransposeType ta,
                                    const CuMatrixBase<Real>& b, MatrixTransposeType tb,
                                    Real beta) {
  CheckProduct(__func__, {NumRows(), NumCols()}, ShapeOf(a.View(), ta), ShapeOf(b.View(), tb));
  const int32 inner = ShapeOf(a.View(), ta).cols;
  std::vector<Factors<Real>> each(NumBlocks());
  for (MatrixIndexT i = 0; i < NumBlocks(); ++i) {
    each[i] = {blocks_[i].View(),
               Part(a, ta, {corners_[i].rows, 0}, {blocks_[i].NumRows(), inner}).View(),
               Part(b, tb, {0, corners_[i].cols}, {inner, blocks_[i].NumCols()}).View()};
  }
  MultiplyEach(__func__, Device{}, alpha, each, ta, tb, beta);
}

template <class Real>
void CuBlockMatrix<Real>::Write(std::ostream& out, bool binary) const {
  WriteToken(out, binary, "<CuBlockMatrix>");
  WriteBasicType(out, binary, NumBlocks());
  for (const CuMatrix<Real>& block : blocks_) block.Write(out, binary);
  WriteToken(out, binary, "</CuBlockMatrix>");
}

template <class Real>
void CuBlockMatrix<Real>::Read(std::istream& in, bool binary) {
  const bool has_tokens = Peek(in, binary) == '<';
  if (has_tokens) ExpectToken(in, binary, "<CuBlockMatrix>");
  const auto count = ReadValue<int32>(in, binary);
  CheckLength(__func__, count);
  std::vector<CuMatrix<Real>> blocks;
  for (int32 i = 0; i < count; ++i)
    WithLocation(fmt::format("block {}", i), [&] { blocks.emplace_back().Read(in, binary); });
  if (has_tokens) ExpectToken(in, binary, "</CuBlockMatrix>");
  *this = std::move(blocks);
}

template <class Real>
void CuMatrixBase<Real>::CopyFromBlock(const CuBlockMatrix<Real>& b, MatrixTransposeType t) {
  CheckSameShape(__func__, "op(b)", ShapeOf({b.NumRows(), b.NumCols()}, t), this->View().shape);
  for (const CuMatrix<Real>& block : b.blocks_) {
    if (Overlap(this->View(), block.View())) return CopyFromBlock(CuBlockMatrix<Real>(b), t);
  }
  this->SetZero();
  for (MatrixIndexT i = 0; i < b.NumBlocks(); ++i)
    Part(*this, t, b.corners_[i], b.blocks_[i].View().shape).CopyFromMat(b.blocks_[i], t);
}

template <class Real>
void CuMatrixBase<Real>::AddMatBlock(Real alpha, const CuMatrixBase& a, MatrixTransposeType ta,
                                     const CuBlockMatrix<Real>& b, MatrixTransposeType tb,
                                     Real beta) {
  CheckProduct(__func__, this->View().shape, ShapeOf(a.View(), ta),
               ShapeOf({b.NumRows(), b.NumCols()}, tb));
  std::vector<Factors<Real>> each(b.NumBlocks());
  for (MatrixIndexT i = 0; i < b.NumBlocks(); ++i) {
    const Shape corner = ShapeOf(b.corners_[i], tb);
    const Shape shape = ShapeOf(b.blocks_[i].View(), tb);
    each[i] = {ColRange(corner.cols, shape.cols).View(),
               Part(a, ta, {0, corner.rows}, {this->NumRows(), shape.rows}).View(),
               b.blocks_[i].View()};
  }
  MultiplyEach(__func__, Device{}, alpha, each, ta, tb, beta);
}

template class CuBlockMatrix<float>;
template class CuBlockMatrix<double>;

#define DOPPIO_INSTANTIATE(Real)                                                                 \
  template void CuMatrixBase<Real>::CopyFromBlock(const CuBlockMatrix<Real>&,                    \
                                                  MatrixTransposeType);                          \
  template void CuMatrixBase<Real>::AddMatBlock(Real, const CuMatrixBase&, MatrixTransposeType,  \
                                                const CuBlockMatrix<Real>&, MatrixTransposeType, \
                                                Real);
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
