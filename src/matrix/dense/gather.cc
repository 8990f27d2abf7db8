// Gathering and scattering by lists of indexes.

#include "kernels/indexed-operands.h"
#include "kernels/ops/elementwise.h"
#include "matrix/lists.h"

namespace doppio {
namespace {

/// Gathering and scattering move whole rows, or columns, so the other side must match.
void CheckSameCount(const char* call, const char* items, int32 other, int32 own) {
  if (other != own)
    Fail("{}: the other matrix has {} {} but must have {}", call, other, items, own);
}

/// The rows of A that go with those of S.
template <class Real, class Space>
IndexedRows<Real> PickRows(const char* call, const MatrixOps<Real, Space>& a,
                           const List<int32, Space>& ix, Shape s) {
  CheckSameDim(call, "ix", ix.Dim(), s.rows);
  if (s.rows > 0) CheckSameCount(call, "columns", a.NumCols(), s.cols);
  CheckIndexes(call, Space{}, ix.Data(), s.rows, a.NumRows(), kGapsAllowed);
  return {a.View(), ix.Data(), s};
}

template <class Real, class Space>
IndexedCols<Real> PickCols(const char* call, const MatrixOps<Real, Space>& a,
                           const List<int32, Space>& ix, Shape s) {
  CheckSameDim(call, "ix", ix.Dim(), s.cols);
  if (s.rows > 0) CheckSameCount(call, "rows", a.NumRows(), s.rows);
  CheckIndexes(call, Space{}, ix.Data(), s.cols, a.NumCols(), kGapsAllowed);
  return {a.View(), ix.Data()};
}

template <class Real, class Pointer, class Space>
RowPointers<Real> PointedRows(const char* call, const List<Pointer, Space>& rows, Shape s) {
  CheckSameDim(call, "the list of rows", rows.Dim(), s.rows);
  return {const_cast<Real* const*>(rows.Data()), s};
}

/// Whether one of the rows overlaps S. Pointers that are queued for later cannot be seen.
template <class Space, class Real>
bool PointIntoMatrix(Space space, const RowPointers<Real>& rows, const View<Real>& s) {
  const auto meets = [own = Extent(s), bytes = sizeof(Real) * s.shape.cols](const Real* row) {
    return Overlap(own, {row, bytes});
  };
  return !IsQueued(space) && std::any_of(rows.rows, rows.rows + s.shape.rows, meets);
}

/// S = op(S..., the rows)
template <class Space, class Op, class Real, class... Own>
void Gather(Space space, Op op, const View<Real>& s, const RowPointers<Real>& rows, Own... own) {
  if (!PointIntoMatrix(space, rows, s)) return kernels::Map(space, op, s, own..., rows);
  Snapshots snapshots(space);
  const View<Real> result = snapshots.Copy(s);
  kernels::Map(space, op, result, own..., rows);
  CopyView(space, s, space, result);
}

/// The rows = op(the rows..., S)
template <class Space, class Op, class Real, class... Own>
void Scatter(Space space, Op op, const RowPointers<Real>& rows, const View<Real>& s, Own... own) {
  Snapshots snapshots(space);
  kernels::Map(space, op, rows, own..., PointIntoMatrix(space, rows, s) ? snapshots.Copy(s) : s);
}

template <class Space>
const int32* Ranges(const char* call, const List<Int32Pair, Space>& ranges, int32 count,
                    int32 bound) {
  CheckSameDim(call, "ranges", ranges.Dim(), count);
  const auto check = [=, data = ranges.Data()] {
    for (int32 i = 0; i < count; ++i) {
      const auto [first, end] = data[i];
      if (first < end) CheckRange(call, "indexes", first, int64{end} - first, bound);
    }
  };
  if (!OnGpu(Space{})) RunOnCpu(Space{}, check);
  return PairList(ranges.Data(), count).data;
}

}  // namespace

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyRows(const Mat& a, const Indexes& ix) {
  kernels::Map(Space{}, ops::Copy{}, View(), PickRows(__func__, a, ix, View().shape));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyCols(const Mat& a, const Indexes& ix) {
  kernels::Map(Space{}, ops::Copy{}, View(), PickCols(__func__, a, ix, View().shape));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddRows(Real alpha, const Mat& a, const Indexes& ix) {
  kernels::Map(Space{}, ops::AddScaled<Real>{alpha, 1}, View(), View(),
               PickRows(__func__, a, ix, View().shape));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddCols(const Mat& a, const Indexes& ix) {
  kernels::Map(Space{}, ops::AddScaled<Real>{1, 1}, View(), View(),
               PickCols(__func__, a, ix, View().shape));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::MulRows(const Mat& a, const Indexes& ix) {
  kernels::Map(Space{}, ops::MultiplyUnlessSkipped{}, View(), View(),
               PickRows(__func__, a, ix, View().shape), PerRow<int32>{ix.Data()});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddToRows(Real alpha, const Indexes& ix, Mat* b) const {
  const IndexedRows<Real> targets = PickRows(__func__, *b, ix, View().shape);
  kernels::Map(Space{}, ops::AddScaled<Real>{alpha, 1}, targets, targets, View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyRows(const Sources& rows) {
  Gather(Space{}, ops::Copy{}, View(), PointedRows<Real>(__func__, rows, View().shape));
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddRows(Real alpha, const Sources& rows) {
  Gather(Space{}, ops::AddScaled<Real>{alpha, 1}, View(),
         PointedRows<Real>(__func__, rows, View().shape), View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyToRows(const Targets& rows) const {
  Scatter(Space{}, ops::Copy{}, PointedRows<Real>(__func__, rows, View().shape), View());
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddToRows(Real alpha, const Targets& rows) const {
  const RowPointers<Real> targets = PointedRows<Real>(__func__, rows, View().shape);
  Scatter(Space{}, ops::AddScaled<Real>{alpha, 1}, targets, View(), targets);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddToElements(Real alpha, const Indexes& ix) {
  DOPPIO_CHECK_DIM(ix, NumRows());
  CheckIndexes(__func__, Space{}, ix.Data(), NumRows(), NumCols(), kGapsAllowed);
  const IndexedElements<Real> targets{Strided<Real>(View()), ix.Data(), {NumRows(), 1}};
  kernels::Map(Space{}, ops::AddConstant<Real>{alpha}, targets, targets);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::SumColumnRanges(const Mat& a, const Pairs& ranges) {
  CheckSameCount(__func__, "rows", a.NumRows(), NumRows());
  kernels::Map(Space{}, ops::Copy{}, View(),
               RangeSums<Real>{a.View(), Ranges(__func__, ranges, NumCols(), a.NumCols())});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddRowRanges(const Mat& a, const Pairs& ranges) {
  CheckSameCount(__func__, "columns", a.NumCols(), NumCols());
  kernels::Map(Space{}, ops::AddScaled<Real>{1, 1}, View(), View(),
               RowRangeSums<Real>{a.View(), Ranges(__func__, ranges, NumRows(), a.NumRows())});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyRangeFromMatClamped(const Mat& a, int32 start, int32 end,
                                                     int32 low, int32 high) {
  DOPPIO_CHECK(int64{end} - start == NumRows(), "the range from {} to {} is not {} rows", start,
               end, NumRows());
  if (NumRows() == 0) return;
  CheckSameCount(__func__, "columns", a.NumCols(), NumCols());
  DOPPIO_CHECK(low <= high, "the lower bound {} is above the upper, {}", low, high);
  for (const int32 row : {start, end - 1})
    CheckRange(__func__, "rows", std::clamp(row, low, high), 1, a.NumRows());
  kernels::Map(Space{}, ops::Copy{}, View(), ClampedRows<Real>{a.View(), start, low, high});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddMatBlocks(Real alpha, const Mat& a, MatrixTransposeType t) {
  const Shape own = View().shape;
  const Shape other = ShapeOf(a.View(), t);
  if (own.Size() == 0 || other.Size() == 0) return;
  const auto tiles = [](Shape tile, Shape whole) {
    return whole.rows % tile.rows == 0 && whole.cols % tile.cols == 0;
  };
  const ops::AddScaled<Real> add{alpha, 1};
  if (tiles(own, other)) {
    if (t == kNoTrans) {
      const Shape count{other.rows / own.rows, other.cols / own.cols};
      return kernels::Map(Space{}, add, View(), View(), TileSums<Real>{a.View(), own, count});
    }
    Dense<Real, Space> sum(own.cols, own.rows);
    sum.AddMatBlocks(1, a);
    return AddMat(alpha, sum, kTrans);
  }
  DOPPIO_CHECK(tiles(other, own), "neither of {}x{} and {}x{} is a tile of the other", own.rows,
               own.cols, other.rows, other.cols);
  DOPPIO_CHECK(t == kNoTrans, "a tile that is repeated cannot be transposed");
  kernels::Map(Space{}, add, View(), View(),
               RepeatedTile<Real>{a.View(), Divider(other.rows), Divider(other.cols)});
}

template <class Real, class Space>
void VectorOps<Real, Space>::CopyElements(const Mat& a, MatrixTransposeType t, const Indexes& ix) {
  const Shape shape = ShapeOf(a.View(), t);
  CheckSameDim(__func__, "the vector", Dim(), shape.rows);
  DOPPIO_CHECK_DIM(ix, Dim());
  CheckIndexes(__func__, Space{}, ix.Data(), Dim(), shape.cols, kGapsAllowed);
  Snapshots snapshots(Space{});
  const Strided<Real> elements(snapshots.Apart(View(), a.View()), t == kTrans);
  kernels::Map(Space{}, ops::Copy{}, AsColumn(View()),
               IndexedElements<Real>{elements, ix.Data(), {Dim(), 1}});
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                          \
  template void MatrixOps<Real, Space>::CopyRows(const Mat&, const Indexes&);                    \
  template void MatrixOps<Real, Space>::CopyCols(const Mat&, const Indexes&);                    \
  template void MatrixOps<Real, Space>::AddRows(Real, const Mat&, const Indexes&);               \
  template void MatrixOps<Real, Space>::AddCols(const Mat&, const Indexes&);                     \
  template void MatrixOps<Real, Space>::MulRows(const Mat&, const Indexes&);                     \
  template void MatrixOps<Real, Space>::AddToRows(Real, const Indexes&, Mat*) const;             \
  template void MatrixOps<Real, Space>::CopyRows(const Sources&);                                \
  template void MatrixOps<Real, Space>::AddRows(Real, const Sources&);                           \
  template void MatrixOps<Real, Space>::CopyToRows(const Targets&) const;                        \
  template void MatrixOps<Real, Space>::AddToRows(Real, const Targets&) const;                   \
  template void MatrixOps<Real, Space>::AddToElements(Real, const Indexes&);                     \
  template void MatrixOps<Real, Space>::SumColumnRanges(const Mat&, const Pairs&);               \
  template void MatrixOps<Real, Space>::AddRowRanges(const Mat&, const Pairs&);                  \
  template void MatrixOps<Real, Space>::CopyRangeFromMatClamped(const Mat&, int32, int32, int32, \
                                                                int32);                          \
  template void MatrixOps<Real, Space>::AddMatBlocks(Real, const Mat&, MatrixTransposeType);     \
  template void VectorOps<Real, Space>::CopyElements(const Mat&, MatrixTransposeType,            \
                                                     const Indexes&);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
