/// The ReduceRows engine on the GPU. A row group reduces each span of a row, which is a whole row,
/// a piece of a long one, or a long group.
#pragma once

#include "doppio/kernels/cuda/row-group.cuh"
#include "doppio/kernels/cuda/span.cuh"
#include "doppio/kernels/dispatch.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail::kernels::cuda {

/// Span s of row r is finished into out(r, s), or left as it is in `partials` if that has memory.
template <class T, class State>
struct SpanTargets {
  Shape wide;
  int32 span;
  Divider spans_per_row;
  View<T> out;
  View<State> partials;
};

template <int N, class Op, class Finish, class T, class... In>
__global__ void __launch_bounds__(kMaxRowGroup)
    ReduceSpansKernel(const gpu::Dependency dependency,
                      const SpanTargets<T, typename Op::State> targets, const Op op,
                      const Finish finish, In... in) {
  dependency.Await();
  const auto [row, index] =
      targets.spans_per_row.Divide(int64{blockIdx.x} * blockDim.y + threadIdx.y);
  const bool exists = static_cast<uint32>(row) < static_cast<uint32>(targets.wide.rows);
  const Span span = exists ? SpanOfRow(row, targets.wide.cols, index, targets.span) : Span{};
  auto total = Op::Identity();
  span.Stream<N>(
      [&](Spot spot, const auto&... packs) { MergeSpot<N, Op>(&total, op, spot, packs...); },
      in...);
  total = ReduceRowGroup<Op>(total);
  if (!exists || threadIdx.x != 0) return;
  if (targets.partials.data == nullptr) return finish(total, targets.out.Row(row) + index);
  targets.partials.Row(row)[index] = total;
}

/// N divides the span, unless that is the whole row.
template <int N, class Op, class Finish, class T, class... In>
void LaunchReduceSpans(const Op& op, const Finish& finish,
                       const SpanTargets<T, typename Op::State>& targets, const In&... in) {
  const RowPlan plan = PlanRows(int64{targets.wide.rows} * targets.spans_per_row.Divisor(),
                                targets.span, N, 4 * kStreamedPacks<N>);
  gpu::Launch(ReduceSpansKernel<N, Op, Finish, T, In...>,
              {plan.blocks, dim3(plan.row_group, plan.rows_per_block)}, targets, op, finish, in...);
}

template <class Op, class Finish, class T, class... In>
void Execute(ReduceRowsEngine /*engine*/, const Op& op, const Finish& finish, T* out, Shape shape,
             const In&... in) {
  using State = typename Op::State;
  const int32 span = ReducedSpan(shape.cols);
  const auto spans = static_cast<int32>(CeilDiv(shape.cols, span));
  const Buffer buffer(spans == 1 ? 0 : sizeof(State) * shape.rows * spans, MemoryKind::kGpu);
  const View<State> partials{buffer.As<State>(), {shape.rows, spans}, spans};
  const View<T> column{out, {shape.rows, 1}, 1};
  const SpanTargets<T, State> targets{shape, span, Divider(spans), column, partials};
  WithWidth([&](auto width) { LaunchReduceSpans<width()>(op, finish, targets, in...); }, in...);
  if (spans == 1) return;
  LaunchReduceSpans<1>(typename Op::Reducer{}, finish,
                       SpanTargets<T, State>{partials.shape, spans, Divider(1), column, {}},
                       partials);
}

}  // namespace doppio::detail::kernels::cuda
