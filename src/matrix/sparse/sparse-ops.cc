// Sparse matrices as compressed rows: building them, and copying them.

#include <span>

#include "doppio/kernels/ops/reductions.h"
#include "doppio/matrix/sparse-matrix.h"
#include "kernels/ops/sparse.h"
#include "matrix/lists.h"

namespace doppio {

template <class Real, class Space>
void SparseOps<Real, Space>::AllocateRows(Shape shape) {
  CheckLength("SparseMatrix", shape.rows);
  CheckLength("SparseMatrix", shape.cols);
  *this = SparseOps();
  if (shape.rows == 0) return;
  const size_t bytes = sizeof(int64) * (shape.rows + size_t{1});
  starts_ = Buffer(bytes, Space{});
  view_.shape = shape;
  view_.starts = starts_.As<int64>();
  ZeroBytes(view_.starts, bytes, Space{});
}

template <class Real, class Space>
void SparseOps<Real, Space>::AllocateEntries(int64 count) {
  const int32 length = LengthOf("SparseMatrix", count);
  entries_ = Buffer((sizeof(Int32Pair) + sizeof(Real)) * length, Space{});
  view_.count = length;
  view_.pairs = entries_.As<int32>();
  view_.values = reinterpret_cast<Real*>(view_.pairs + 2 * count);
}

template <class Real, class Space>
template <class Source>
void SparseOps<Real, Space>::Build(Shape shape, const Source& source) {
  SparseOps built;  // The source may read this matrix.
  built.AllocateRows(shape);
  if (shape.rows > 0) {
    kernels::ForEach(Space{}, ops::BuildRows<Source>{source, built.view_}, {1, shape.rows});
    kernels::RunningTotals(Space{}, built.view_.starts + 1, shape.rows);
    int64 count = 0;
    CopyBytes(RouteBetween(Space{}, Host{}), &count, built.view_.starts + shape.rows,
              sizeof(count));
    built.AllocateEntries(count);
    kernels::ForEach(Space{}, ops::BuildRows<Source>{source, built.view_},
                     {1, count > 0 ? shape.rows : 0});
  }
  Swap(&built);
}

template <class Real, class Space>
void SparseOps<Real, Space>::SetOneHot(const Indexes& ix, const VectorOps<Real, Space>* weights,
                                       int32 cols, MatrixTransposeType t) {
  CheckMayWait(Space("CuSparseMatrix"));
  if (weights != nullptr) CheckSameDim("SparseMatrix", "weights", weights->Dim(), ix.Dim());
  CheckIndexes("SparseMatrix", Space{}, ix.Data(), ix.Dim(), cols, kGapsAllowed);
  Build({ix.Dim(), cols},
        ops::OneHotRows<Real>{ix.Data(), weights == nullptr ? nullptr : weights->Data()});
  if (t == kTrans) CopyFromSmat(*this, kTrans);
}

template <class Real, class Space>
void SparseOps<Real, Space>::SelectRows(const Indexes& ix, const SparseOps& a) {
  CheckMayWait(Space{});
  CheckIndexes(__func__, Space{}, ix.Data(), ix.Dim(), a.NumRows(), kNoGaps);
  Build({ix.Dim(), a.NumCols()}, ops::SelectedRows<Real>{ix.Data(), a.view_});
}

template <class Real, class Space>
void SparseOps<Real, Space>::SetRandn(double zero_probability) {
  CheckMayWait(Space{});
  Build(view_.shape,
        ops::RandomRows<Real>{
            NumCols(), zero_probability, {{NextRandomStream()}}, {{NextRandomStream()}}});
}

template <class Real, class Space>
void SparseOps<Real, Space>::CopyFromSmat(const SparseOps& a, MatrixTransposeType t) {
  const SparseView<Real>& from = a.View();
  SparseOps copy;
  copy.AllocateRows(ShapeOf(from.shape, t));
  copy.AllocateEntries(from.count);
  const SparseView<Real>& to = copy.view_;
  if (from.count > 0 && t == kTrans) {
    const Buffer order = SortPairs(Space{}, {from.pairs, from.count}, 0, a.NumCols());
    kernels::ForEach(Space{}, ops::TransposeEntries<Real>{to, from, order.As<int32>()},
                     {1, from.count});
    kernels::ForEach(Space{}, ops::FindRowEnds<Real>{to}, {1, to.shape.rows});
  } else if (from.count > 0) {
    const Route route = RouteBetween(Space{}, Space{});
    CopyBytes(route, to.starts, from.starts, sizeof(int64) * (to.shape.rows + size_t{1}));
    CopyBytes(route, to.pairs, from.pairs, (sizeof(Int32Pair) + sizeof(Real)) * from.count);
  }
  Swap(&copy);
}

template <class Real, class Space>
template <class Other>
void SparseOps<Real, Space>::CopyFromSmat(const SparseMatrix<Other>& a) {
  std::vector<int64> starts = {0};
  std::vector<Int32Pair> pairs;
  std::vector<Real> values;
  pairs.reserve(a.NumElements());
  values.reserve(pairs.capacity());
  for (int32 r = 0; r < a.NumRows(); ++r) {
    for (const auto& [c, value] : std::span(a.Row(r).Data(), a.Row(r).NumElements())) {
      pairs.push_back({r, c});
      values.push_back(static_cast<Real>(value));
    }
    starts.push_back(std::ssize(pairs));
  }
  AllocateRows({a.NumRows(), a.NumCols()});
  if (pairs.empty()) return;
  AllocateEntries(starts.back());
  const Route route = RouteBetween(Host{}, Space{});
  CopyBytes(route, view_.starts, starts.data(), sizeof(int64) * starts.size());
  CopyBytes(route, view_.pairs, pairs.data(), sizeof(Int32Pair) * pairs.size());
  CopyBytes(route, view_.values, values.data(), sizeof(Real) * values.size());
}

template <class Real, class Space>
template <class Other>
void SparseOps<Real, Space>::CopyToSmat(SparseMatrix<Other>* a) const {
  CheckMayWait(Space{});
  std::vector<Int32Pair> pairs(view_.count);
  std::vector<Real> values(view_.count);
  const Route route = RouteBetween(Space{}, Host{});
  CopyBytes(route, pairs.data(), view_.pairs, sizeof(Int32Pair) * pairs.size());
  CopyBytes(route, values.data(), view_.values, sizeof(Real) * values.size());
  a->Resize(NumRows(), NumCols());
  for (int32 k = 0; k < view_.count; ++k) {
    a->Data()[pairs[k].first].pairs_.emplace_back(pairs[k].second, static_cast<Other>(values[k]));
  }
}

template <class Real, class Space>
template <class Other>
void SparseOps<Real, Space>::CopyToMat(MatrixOps<Other, Space>* a, MatrixTransposeType t) const {
  CheckSameShape(__func__, "op(a)", ShapeOf(a->View(), t), view_.shape);
  DenseVector<Other, Space> values(view_.count, kUndefined);
  CopyView(Space{}, values.View(), Space{}, AsRow(View().values, view_.count));
  a->SetZero();
  kernels::ForEach(Space{},
                   ops::AddToPairs<Other>{Strided<Other>(a->View(), t == kTrans), view_.pairs,
                                          values.Data(), 1, nullptr, view_.count},
                   {1, view_.count});
}

template <class Real, class Space>
void SparseOps<Real, Space>::CopyElementsToVec(VectorOps<Real, Space>* v) const {
  DOPPIO_CHECK_DIM(*v, view_.count);
  CopyView(Space{}, v->View(), Space{}, AsRow(View().values, view_.count));
}

template <class Real, class Space>
Real SparseOps<Real, Space>::Sum() const {
  return static_cast<Real>(kernels::ReduceAll(Space{}, ops::Sum<double>{}, {1, view_.count},
                                              AsRow(view_.values, view_.count)));
}

template <class Real, class Space>
Real SparseOps<Real, Space>::FrobeniusNorm() const {
  return MatrixRef<Real, Space>(AsRow(view_.values, view_.count)).FrobeniusNorm();
}

template <class Real, class Space>
void SparseOps<Real, Space>::Write(std::ostream& out, bool binary) const {
  CheckMayWait(Space{});
  SparseMatrix<Real> copy;
  CopyToSmat(&copy);
  copy.Write(out, binary);
}

template <class Real, class Space>
void SparseOps<Real, Space>::Read(std::istream& in, bool binary) {
  SparseMatrix<Real> copy;
  copy.Read(in, binary);
  CopyFromSmat(copy);
}

#define DOPPIO_INSTANTIATE(Real, Space) template class SparseOps<Real, Space>;
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

#define DOPPIO_INSTANTIATE_MIX(Real, Space, Other)                                               \
  template void SparseOps<Real, Space>::CopyFromSmat(const SparseMatrix<Other>&);                \
  template void SparseOps<Real, Space>::CopyToSmat(SparseMatrix<Other>*) const;                  \
  template void SparseOps<Real, Space>::CopyToMat(MatrixOps<Other, Space>*, MatrixTransposeType) \
      const;
DOPPIO_FOR_EACH_MIX(DOPPIO_INSTANTIATE_MIX)

}  // namespace doppio
