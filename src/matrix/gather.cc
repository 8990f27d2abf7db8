// Gathering and scattering by lists of indexes.

#include "doppio/kernels/ops/elementwise.h"
#include "doppio/matrix/bodies.h"

namespace doppio {
namespace {

/// Gathering and scattering move whole rows, or columns, so the other side must match.
void CheckSameCount(const char* call, const char* items, int32 other, int32 own) {
  if (other != own)
    Fail("{}: the other matrix has {} {} but must have {}", call, other, items, own);
}

}  // namespace

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyRows(const Mat& a, const Indexes& ix) {
  CheckSameCount(__func__, "columns", a.NumCols(), NumCols());
  DOPPIO_CHECK_DIM(ix, NumRows());
  kernels::Map(Space{}, ops::Copy{}, View(), IndexedRows<Real>{a.View(), ix.Data(), View().shape});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyCols(const Mat& a, const Indexes& ix) {
  CheckSameCount(__func__, "rows", a.NumRows(), NumRows());
  DOPPIO_CHECK_DIM(ix, NumCols());
  kernels::Map(Space{}, ops::Copy{}, View(), IndexedCols<Real>{a.View(), ix.Data()});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddRows(Real alpha, const Mat& a, const Indexes& ix) {
  CheckSameCount(__func__, "columns", a.NumCols(), NumCols());
  DOPPIO_CHECK_DIM(ix, NumRows());
  kernels::Map(Space{}, ops::AddScaled<Real>{alpha, 1}, View(), View(),
               IndexedRows<Real>{a.View(), ix.Data(), View().shape});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddCols(const Mat& a, const Indexes& ix) {
  CheckSameCount(__func__, "rows", a.NumRows(), NumRows());
  DOPPIO_CHECK_DIM(ix, NumCols());
  kernels::Map(Space{}, ops::AddScaled<Real>{1, 1}, View(), View(),
               IndexedCols<Real>{a.View(), ix.Data()});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddToRows(Real alpha, const Indexes& ix, Mat* b) const {
  CheckSameCount(__func__, "columns", b->NumCols(), NumCols());
  DOPPIO_CHECK_DIM(ix, NumRows());
  const IndexedRows<Real> targets{b->View(), ix.Data(), View().shape};
  kernels::Map(Space{}, ops::AddScaled<Real>{alpha, 1}, targets, targets, View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddToElements(Real alpha, const Indexes& ix) {
  DOPPIO_CHECK_DIM(ix, NumRows());
  const IndexedElements<Real> targets{Data(), Stride(), ix.Data(), 1, {NumRows(), 1}};
  kernels::Map(Space{}, ops::AddConstant<Real>{alpha}, targets, targets);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::SumColumnRanges(const Mat& a, const Ranges& ranges) {
  CheckSameCount(__func__, "rows", a.NumRows(), NumRows());
  DOPPIO_CHECK_DIM(ranges, NumCols());
  kernels::Map(Space{}, ops::Copy{}, View(),
               RangeSums<Real>{a.View(), reinterpret_cast<const int32*>(ranges.Data())});
}

template <class Real, class Space>
void VectorOps<Real, Space>::CopyElements(const Mat& a, MatrixTransposeType t, const Indexes& ix) {
  CheckSameDim(__func__, "the vector", Dim(), ShapeOf(a.View(), t).rows);
  DOPPIO_CHECK_DIM(ix, Dim());
  IndexedElements<Real> elements{a.View().data, a.Stride(), ix.Data(), 1, {Dim(), 1}};
  if (t == kTrans) std::swap(elements.step, elements.index_step);
  kernels::Map(Space{}, ops::Copy{}, AsColumn(View()), elements);
}

DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE_OPS)

}  // namespace doppio
