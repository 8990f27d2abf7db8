/// MapRows on the GPU. A row is read once and kept in registers: those of a row group within one
/// block, or else those of a block group. Only a row too long for the whole chip is read
/// for each pass.
#pragma once

#include "kernels/cuda/row-group.cuh"
#include "kernels/cuda/span.cuh"
#include "kernels/engines.h"

namespace doppio::detail::kernels::cuda {

/// Packs of each operand that a thread can keep in registers.
template <int N, class... In>
inline constexpr int kKeptPacks = (sizeof...(In) <= 2 ? 2 : 1) * kStreamedPacks<N>;

/// With one operand, two full row groups must fit a multiprocessor: one loads while the other
/// computes.
template <class... In>
inline constexpr int kRowGroupsAtOnce = sizeof...(In) == 1 ? 2 : 1;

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
    return ReduceRowGroup<Reducer>(total);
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

template <int N, class Op, class T, class RowGroup, class... In>
DOPPIO_DEVICE void RunOnKeptRow(const Op& op, const View<T>& out, const Span& span,
                                RowGroup& row_group, int32 ahead, const In&... in) {
  constexpr int kCount = kKeptPacks<N, In...>;
  [&](auto... loaded) {
    (span.FetchAhead(in, ahead), ...);
    const auto each = [&](auto visit) {
      span.VisitStretch<N, kCount, /*kInStep=*/true>(span.begin, visit, loaded...);
    };
    op(Row<N, true, T, RowGroup, decltype(each)>{out, row_group, each});
  }(span.LoadStretch<N, kCount>(in, span.begin)...);
}

/// There are fewer than 2^31 rows, so the grid always covers them, and needs no loop.
template <int N, class Op, class T, class... In>
__global__ void __launch_bounds__(kMaxRowGroup, kRowGroupsAtOnce<In...>)
    MapRowsKernel(const gpu::Dependency dependency, const int32 ahead, const Op op,
                  const View<T> out, In... in) {
  dependency.Await();
  const uint32 row = blockIdx.x * blockDim.y + threadIdx.y;
  const bool exists = row < static_cast<uint32>(out.shape.rows);
  const Span span{exists ? static_cast<int32>(row) : 0, 0,
                  exists ? static_cast<uint32>(out.shape.cols) : 0};
  RowGroup row_group;
  RunOnKeptRow<N>(op, out, span, row_group, ahead, in...);
}

template <int N, bool kKept, class Op, class T, class... In>
__global__ void __launch_bounds__(kMaxRowGroup, kRowGroupsAtOnce<In...>)
    MapLongRowsKernel(const gpu::Dependency dependency, const BlockGroupPlan plan,
                      gpu::Workspace* workspace, const Op op, const View<T> out, In... in) {
  dependency.Await();
  BlockGroup block_group(workspace, plan.members);
  for (uint32 row = block_group.Index(); row < static_cast<uint32>(out.shape.rows);
       row += plan.block_groups) {
    Span span = SpanOfRow(static_cast<int32>(row), out.shape.cols, block_group.Member(), plan.span);
    // Without this the compiler would hold every spot's column in a register from row to row.
    asm volatile("" : "+r"(span.begin));
    if constexpr (kKept) {
      RunOnKeptRow<N>(op, out, span, block_group, /*ahead=*/0, in...);
    } else {
      const auto each = [&](auto visit) { span.Stream<N>(visit, in...); };
      op(Row<N, false, T, BlockGroup, decltype(each)>{out, block_group, each});
    }
  }
  block_group.Leave();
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
  gpu::Launch(
      kernel,
      {.blocks = plan.block_groups * plan.members, .threads = kMaxRowGroup, .together = true}, plan,
      gpu::Workspace::Current(), op, out, in...);
  return true;
}

template <int N, class Op, class T, class... In>
void LaunchMapRows(const Op& op, const View<T>& out, const In&... in) {
  constexpr int kKept = kKeptPacks<N, In...>;
  const RowPlan plan = PlanRows(out.shape.rows, out.shape.cols, N, kKept);
  if (plan.packs_per_thread <= kKept) {
    const int32 ahead =
        plan.row_group < kWarp ? 0 : RowsToLookAhead(out.shape, sizeof...(In) * sizeof(T));
    gpu::Launch(MapRowsKernel<N, Op, T, In...>,
                {plan.blocks, dim3(plan.row_group, plan.rows_per_block)}, ahead, op, out, in...);
  } else if (!LaunchMapLongRows<N, true>(op, out, in...)) {
    LaunchMapLongRows<N, false>(op, out, in...);
  }
}

template <class Op, class T, class... In>
void Execute(MapRowsEngine /*engine*/, const Op& op, const View<T>& out, const In&... in) {
  WithWidth([&](auto width) { LaunchMapRows<width()>(op, out, in...); }, out, in...);
}

}  // namespace doppio::detail::kernels::cuda
