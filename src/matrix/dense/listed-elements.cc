// The calls on a list of single elements.

#include <numeric>

#include "kernels/indexed-operands.h"
#include "kernels/ops/elementwise.h"
#include "kernels/ops/training.h"
#include "matrix/lists.h"

namespace doppio {
namespace {

Int32Pair PairOf(const Int32Pair& pair) { return pair; }
template <class Real>
Int32Pair PairOf(const MatrixElement<Real>& entry) {
  return {entry.row, entry.column};
}

bool IsWithin(Int32Pair at, Shape s) {
  return uint32(at.first) < uint32(s.rows) && uint32(at.second) < uint32(s.cols);
}

/// Calls visit(i, &element) for the pairs or entries in turn, and throws at the first that lies
/// outside the matrix. It checks as it goes, since a pass of its own would double the time.
template <class Real, class Listed, class Visit>
void ForEachListed(const char* call, View<Real> s, const Listed* listed, int32 count, Visit visit) {
  for (int32 i = 0; i < count; ++i) {
    const auto [r, c] = PairOf(listed[i]);
    if (!IsWithin({r, c}, s.shape)) {
      Fail("{}: element number {} is ({}, {}), outside {}x{}", call, +i, +r, +c, +s.shape.rows,
           +s.shape.cols);
    }
    visit(i, s.Row(r) + c);
  }
}

template <class Real, class Listed>
void CheckListed(const char* call, View<Real> s, const Listed* listed, int32 count) {
  ForEachListed(call, s, listed, count, [](int32 /*i*/, Real* /*element*/) {});
}

/// Adds term(i) to each, on the CPU, where one thread needs no sort. A bad list changes nothing.
template <class Real, class Listed, class Term>
void AddInTurn(View<Real> s, const Listed* listed, int32 count, Term term) {
  const Scratch<Real> scratch(Host{}, {1, count});
  try {
    ForEachListed("AddElements", s, listed, count,
                  [term, old = scratch.View().data](int32 i, Real* element) {
                    old[i] = *element;
                    *element += term(i);
                  });
  } catch (const Error&) {
    int32 done = 0;
    while (IsWithin(PairOf(listed[done]), s.shape)) ++done;
    while (done-- > 0)
      s.Row(PairOf(listed[done]).first)[PairOf(listed[done]).second] = scratch.View().data[done];
    throw;
  }
}

/// A list on the GPU goes unchecked, and one on the CPU is checked when it is used.
PairList Counted(const char* call, const Int32Pair* data, int32 count) {
  if (count < 0) Fail("{}: the pairs must be a std::vector, whose length is known", call);
  return {data, count};
}

const Int32Pair* PairsOf(PairList list) { return reinterpret_cast<const Int32Pair*>(list.data); }

/// MatrixElements, taken apart on the host.
template <class Real>
struct EntryLists {
  EntryLists(const char* call, const std::vector<MatrixElement<Real>>& entries, View<Real> s)
      : count(LengthOf(call, entries.size())), pairs(count), weights(count) {
    for (int32 i = 0; i < count; ++i) {
      pairs[i] = {entries[i].row, entries[i].column};
      weights[i] = entries[i].weight;
      distinct = distinct && (i == 0 || pairs[i - 1] < pairs[i]);
    }
    CheckListed(call, s, pairs.data(), count);
  }

  int32 count;
  std::vector<Int32Pair> pairs;
  std::vector<Real> weights;
  bool distinct = true;  ///< known to be, because they rise
};

template <class Space, class Real>
void AddToListed(Space space, View<Real> s, Real alpha, PairList pairs, const Real* values,
                 bool distinct) {
  if (!OnGpu(space)) {
    Snapshots snapshots(space);
    values = snapshots.Apart(s, AsRow(values, pairs.count)).data;
    return RunOnCpu(space, [=] {
      AddInTurn(s, PairsOf(pairs), pairs.count, [=](int32 i) { return alpha * values[i]; });
    });
  }
  ops::AddToPairs<Real> add{Strided<Real>(s), pairs.data, values, alpha, nullptr, pairs.count};
  const Buffer order = distinct || pairs.count < 2
                           ? Buffer()
                           : SortPairs(space, pairs, s.shape.cols, s.shape.Size());
  add.order = order.As<int32>();
  kernels::ForEach(space, add, {1, pairs.count});
}

template <class Space, class Real>
Scratch<Real> ValuesAt(Space space, View<Real> s, PairList pairs) {
  Scratch<Real> values(space, {1, pairs.count});
  kernels::Map(space, ops::Copy{}, values.View(), ElementsAt<Real>{Strided<Real>(s), pairs.data});
  return values;
}

template <class Space, class Real>
void CopyOut(Space space, View<Real> s, PairList pairs, Real* out) {
  if (!OnGpu(space)) {
    Snapshots snapshots(space);
    return ForEachListed("Lookup", snapshots.Apart(AsRow(out, pairs.count), s), PairsOf(pairs),
                         pairs.count, [out](int32 i, const Real* element) { out[i] = *element; });
  }
  CopyView(Host{}, AsRow(out, pairs.count), space, ValuesAt(space, s, pairs).View());
}

}  // namespace

template <class Real, class Space>
void MatrixOps<Real, Space>::AddElements(Real alpha, const Entries& entries) {
  if (!IsQueued(Space{})) {
    return AddInTurn(
        View(), entries.data(), LengthOf(__func__, entries.size()),
        [alpha, listed = entries.data()](int32 i) { return alpha * listed[i].weight; });
  }
  const EntryLists<Real> lists(__func__, entries, View());
  const Staged<Int32Pair> pairs(Space{}, lists.pairs.data(), lists.count);
  const Staged<Real> weights(Space{}, lists.weights.data(), lists.count);
  AddToListed(Space{}, View(), alpha, {pairs.Data(), lists.count}, weights.Data(), lists.distinct);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::AddElements(Real alpha, const Pairs& pairs, const Real* x) {
  const PairList list = Counted(__func__, pairs.Data(), pairs.Dim());
  if (IsQueued(Space{}) && Recording::Current() != nullptr) {
    // x may be the result of recorded work, so each replay reads it.
    const Scratch<Real> values(Space{}, {1, list.count});
    QueueCopy(Device{}, RowsOf(values.View(), AsRow(x, list.count)));
    return AddToListed(Space{}, View(), alpha, list, values.View().data, /*distinct=*/false);
  }
  AddToListed(Space{}, View(), alpha, list, Staged<Real>(Space{}, x, list.count).Data(),
              /*distinct=*/false);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Lookup(const Pairs& pairs, Real* out) const {
  CheckMayWait(Space{});
  CopyOut(Space{}, View(), Counted(__func__, pairs.Data(), pairs.Dim()), out);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Lookup(const std::vector<Int32Pair>& pairs, Real* out) const {
  CheckMayWait(Space{});
  const int32 count = LengthOf(__func__, pairs.size());
  if (OnGpu(Space{})) CheckListed(__func__, View(), pairs.data(), count);
  CopyOut(Space{}, View(), {Staged<Int32Pair>(Space{}, pairs.data(), count).Data(), count}, out);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::CompObjfAndDeriv(const Entries& entries, const Mat& p, Real* objective,
                                              Real* weight) {
  CheckMayWait(Space{});
  DOPPIO_CHECK_SAME_SHAPE(*this, p);
  const EntryLists<Real> lists(__func__, entries, View());
  const Staged<Int32Pair> staged_pairs(Space{}, lists.pairs.data(), lists.count);
  const Staged<Real> staged_weights(Space{}, lists.weights.data(), lists.count);
  const PairList pairs(staged_pairs.Data(), lists.count);
  const detail::View<Real> weights = AsRow(staged_weights.Data(), lists.count);
  const Scratch<Real> values = ValuesAt(Space{}, p.View(), pairs);
  *objective = static_cast<Real>(kernels::ReduceAll(Space{}, ops::SumOfWeightedLogs<Real>{},
                                                    weights.shape, weights, values.View()));
  *weight = static_cast<Real>(std::accumulate(lists.weights.begin(), lists.weights.end(), 0.0));
  kernels::Map(Space{}, ops::Divide{}, values.View(), weights, values.View());
  AddToListed(Space{}, View(), Real{1}, pairs, values.View().data, lists.distinct);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::WriteDiffXent(const Indexes& ix, Vec* logs) {
  CheckSameDim("DiffXent", "ix", ix.Dim(), NumRows());
  CheckIndexes("DiffXent", Space{}, ix.Data(), NumRows(), NumCols(), kNoGaps);
  kernels::ForEach(Space{}, ops::DiffXent<Real>{View(), ix.Data(), logs->Data()}, {1, NumRows()});
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are types.
#define DOPPIO_INSTANTIATE(Real, Space)                                                     \
  template void MatrixOps<Real, Space>::AddElements(Real, const Entries&);                  \
  template void MatrixOps<Real, Space>::AddElements(Real, const Pairs&, const Real*);       \
  template void MatrixOps<Real, Space>::Lookup(const Pairs&, Real*) const;                  \
  template void MatrixOps<Real, Space>::Lookup(const std::vector<Int32Pair>&, Real*) const; \
  template void MatrixOps<Real, Space>::CompObjfAndDeriv(const Entries&, const Mat&, Real*, \
                                                         Real*);                            \
  template void MatrixOps<Real, Space>::WriteDiffXent(const Indexes&, Vec*);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
