/// MapRows on the GPU. A row is read once and kept in registers: those of a row group within one
/// block, or else those of a block group. Only a row too long for the whole chip is read
/// for each pass.
#pragma once

#include "doppio/kernels/cuda/kept-row.cuh"
#include "doppio/kernels/cuda/row-group.cuh"
#include "doppio/kernels/dispatch.h"

namespace doppio::detail::kernels::cuda {

/// Whether a functor's calls may depend on the values in its row. Rows that share a warp must then
/// not wait for each other.
template <class Op, class = void>
inline constexpr bool kRowsMayDiverge = false;
template <class Op>
inline constexpr bool kRowsMayDiverge<Op, std::enable_if_t<Op::kRowsMayDiverge>> = true;

/// With one kept operand, two full row groups must fit a multiprocessor: one loads while the other
/// computes.
template <class... In>
inline constexpr int kRowGroupsAtOnce = kKeptOperands<In...> <= 1 ? 2 : 1;

/// The row that a functor works on. `each(visit)` calls visit(spot, packs...) for this thread's
/// share of it, and unless kKept loads them anew.
template <int N, bool kKept, class T, class RowGroup, class Each>
struct Row {
  const View<T>& out;
  RowGroup& row_group;
  Each each;

  template <class Reducer, class Term>
  DOPPIO_DEVICE typename Reducer::State ReducePart(Reducer /*reducer*/, Term term) const {
    auto total = Reducer::Identity();
    each([&](Spot spot, const auto&... packs) {
      MergeSpot<N, Reducer>(&total, term, spot, packs...);
    });
    return RowGroup::WithLanes([&](uint32 lanes) { return ReduceRowGroup<Reducer>(total, lanes); });
  }

  /// Gives all threads the first one's value. Theirs may differ in rounding, after a Merge that is
  /// not symmetric to the bit.
  template <class State>
  DOPPIO_DEVICE State Agree(State state) const {
    const int width = Smaller<int>(blockDim.x, kWarp);
    return RowGroup::WithLanes([&](uint32 lanes) {
      return ForEachWord(state, [&](uint32 word) { return __shfl_sync(lanes, word, 0, width); });
    });
  }

  template <class Reducer>
  DOPPIO_DEVICE auto Join(Reducer /*reducer*/, typename Reducer::State part) const {
    return row_group.template Join<Reducer>(part);
  }

  template <class Reducer, class Term>
  DOPPIO_DEVICE auto Reduce(Reducer reducer, Term term) const {
    return Join(reducer, ReducePart(reducer, term));
  }

  template <class Op>
  DOPPIO_DEVICE auto Through(Op op) const {
    const auto apply = [op](Spot /*spot*/, Pack<T, N>& pack) {
#pragma unroll
      for (T& value : pack.at) value = op(value);
    };
    if constexpr (kKept) {
      each(apply);
      return *this;
    } else {
      const auto again = [apply, each = each](auto visit) {
        each([&](Spot spot, Pack<T, N> pack) {
          apply(spot, pack);
          visit(spot, pack);
        });
      };
      return Row<N, false, T, RowGroup, decltype(again)>{out, row_group, again};
    }
  }

  template <class Op>
  DOPPIO_DEVICE void Store(Op op, bool add = false) const {
    const auto sum = [op](T s, auto... values) { return s + op(values...); };
    each([&](Spot spot, const auto&... packs) {
      if (!add) return StoreMapped<N>(op, out, spot, packs...);
      if (spot.valid > 0) StoreMapped<N>(sum, out, spot, Load<N>(out, spot), packs...);
    });
  }
};

/// A block group at one row. While its blocks wait for each other, memory would stand idle, so
/// that is when they have L2 fetch their next row. Any sooner, and it slows the loads of this one.
template <class FetchAhead>
struct FetchingGroup : RowGroup<false> {
  BlockGroup& blocks;
  FetchAhead fetch_ahead;
  bool has_fetched = false;

  template <class Reducer, class State>
  DOPPIO_DEVICE State Join(State part) {
    return blocks.Join<Reducer>(part, [&] {
      if (!has_fetched) fetch_ahead();
      has_fetched = true;
    });
  }
};

/// `loaded` has kCount packs of each operand.
template <int N, int kCount, class Op, class T, class RowGroup, class... Loaded>
DOPPIO_DEVICE void RunOnKeptRow(const Op& op, const View<T>& out, const Span& span,
                                RowGroup& row_group, Loaded... loaded) {
  const auto each = [&](auto visit) {
    span.VisitStretch<N, kCount, /*kInStep=*/!kRowsMayDiverge<Op>>(span.begin, visit, loaded...);
  };
  op(Row<N, true, T, RowGroup, decltype(each)>{out, row_group, each});
}

/// There are fewer than 2^31 rows, so the grid always covers them, and needs no loop.
template <int N, class Op, class T, class... In>
__global__ void __launch_bounds__(kMaxRowGroup, kRowGroupsAtOnce<In...>)
    MapRowsKernel(const gpu::Dependency dependency, const int32 ahead, const Op op,
                  const View<T> out, In... in) {
  constexpr int kCount = kKeptPacks<N, In...>;
  dependency.Await();
  const uint32 row = blockIdx.x * blockDim.y + threadIdx.y;
  const bool exists = row < static_cast<uint32>(out.shape.rows);
  if (kRowsMayDiverge<Op> && !exists) return;
  const Span span{exists ? static_cast<int32>(row) : 0, 0,
                  exists ? static_cast<uint32>(out.shape.cols) : 0};
  RowGroup<kRowsMayDiverge<Op>> row_group;
  [&](auto... loaded) {
    (span.FetchAhead(in, ahead), ...);
    RunOnKeptRow<N, kCount>(op, out, span, row_group, loaded...);
  }(LoadShare<N, kCount>(in, span)...);
}

template <int N, bool kKept, class Op, class T, class... In>
__global__ void __launch_bounds__(kMaxRowGroup, kRowGroupsAtOnce<In...>)
    MapLongRowsKernel(const gpu::Dependency dependency, const BlockGroupPlan plan,
                      gpu::Workspace* workspace, const Op op, const View<T> out, In... in) {
  constexpr int kCount = kKeptPacks<N, In...>;
  dependency.Await();
  BlockGroup blocks(workspace, plan.members);
  for (uint32 row = blocks.Index(); row < static_cast<uint32>(out.shape.rows);
       row += plan.block_groups) {
    Span span = SpanOfRow(static_cast<int32>(row), out.shape.cols, blocks.Member(), plan.span);
    // Without this the compiler would hold every spot's column in a register from row to row.
    asm volatile("" : "+r"(span.begin));
    const auto fetch_ahead = [&] { (span.FetchAhead(in, kKept ? plan.block_groups : 0), ...); };
    FetchingGroup<decltype(fetch_ahead)> group{{}, blocks, fetch_ahead};
    if constexpr (kKept) {
      RunOnKeptRow<N, kCount>(op, out, span, group, LoadShare<N, kCount>(in, span)...);
    } else {
      const auto each = [&](auto visit) { span.Stream<N>(visit, in...); };
      op(Row<N, false, T, decltype(group), decltype(each)>{out, group, each});
    }
  }
  blocks.Leave();
}

/// Returns false, and does nothing, if the rows are to be kept but cannot be.
template <int N, bool kKept, class Op, class T, class... In>
bool LaunchMapLongRows(const Op& op, const View<T>& out, const In&... in) {
  constexpr int32 kMaxKeptSpan = kMaxRowGroup * kKeptPacks<N, In...> * N;
  const auto kernel = MapLongRowsKernel<N, kKept, Op, T, In...>;
  static const int32 kResident =
      Smaller(gpu::ResidentBlocks(kernel, kMaxRowGroup), gpu::Workspace::kMaxBlocks);
  const BlockGroupPlan plan = PlanBlockGroups(out.shape, kMaxKeptSpan, kResident);
  if (kKept && plan.span > kMaxKeptSpan) return false;
  gpu::Launch(kernel, {plan.block_groups * plan.members, kMaxRowGroup, 0, /*together=*/true}, plan,
              gpu::Workspace::Current(), op, out, in...);
  return true;
}

template <int N, class Op, class T, class... In>
void LaunchMapRows(const Op& op, const View<T>& out, const In&... in) {
  constexpr int kKept = kKeptPacks<N, In...>;
  const RowPlan plan = PlanRows(out.shape.rows, out.shape.cols, N, kKept);
  if (plan.packs_per_thread <= kKept) {
    const int32 ahead =
        plan.row_group < kWarp
            ? 0
            : RowsToLookAhead(out.shape, Larger(kKeptOperands<In...>, 1) * sizeof(T));
    gpu::Launch(MapRowsKernel<N, Op, T, In...>,
                {plan.blocks, dim3(plan.row_group, plan.rows_per_block)}, ahead, op, out, in...);
  } else if (!LaunchMapLongRows<N, true>(op, out, in...)) {
    LaunchMapLongRows<N, false>(op, out, in...);
  }
}

template <class Op, class T, class... In>
void Execute(MapRowsEngine /*engine*/, const Op& op, const View<T>& out, const In&... in) {
  static_assert(kRowsMayDiverge<Op> || !(kIsRepeatedRow<In> || ...),
                "warps in step visit empty spots");
  WithWidth([&](auto width) { LaunchMapRows<width()>(op, out, in...); }, out, in...);
}

}  // namespace doppio::detail::kernels::cuda
