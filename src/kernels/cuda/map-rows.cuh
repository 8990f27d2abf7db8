/// MapRows on the GPU. A row is read once and kept in registers: those of a team within one block,
/// or else those of a crew of blocks. Only a row too long for the whole chip is read for each pass.
#pragma once

#include "kernels/cuda/span.cuh"
#include "kernels/cuda/team.cuh"
#include "kernels/engines.h"

namespace doppio::detail::kernels::cuda {

/// Packs of each operand that a thread can keep in registers.
template <int N, class... In>
inline constexpr int kKeptPacks = (sizeof...(In) <= 2 ? 2 : 1) * kStreamedPacks<N>;

/// With one operand, two full teams must fit a multiprocessor: one loads while the other computes.
template <class... In>
inline constexpr int kTeamsAtOnce = sizeof...(In) == 1 ? 2 : 1;

/// The row that a functor works on. `each(visit)` calls visit(spot, packs...) for this thread's
/// share of it, and unless kKept loads them anew.
template <int N, bool kKept, class T, class Team, class Each>
struct Row {
  const View<T>& out;
  Team& team;
  Each each;

  template <class Reducer, class Term>
  DOPPIO_DEVICE typename Reducer::State ReducePart(Reducer /*reducer*/, Term term) const {
    auto total = Reducer::Identity();
    each([&](Spot spot, const auto&... packs) {
      MergeSpot<N, Reducer>(&total, term, spot, packs...);
    });
    return ReduceTeam<Reducer>(total);
  }

  template <class Reducer>
  DOPPIO_DEVICE auto Join(Reducer /*reducer*/, typename Reducer::State part) const {
    return team.template Join<Reducer>(part);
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
      return Row<N, false, T, Team, decltype(again)>{out, team, again};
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

template <int N, class Op, class T, class Team, class... In>
DOPPIO_DEVICE void RunOnKeptRow(const Op& op, const View<T>& out, const Span& span, Team& team,
                                int32 ahead, const In&... in) {
  constexpr int kCount = kKeptPacks<N, In...>;
  [&](auto... loaded) {
    (span.FetchAhead(in, ahead), ...);
    const auto each = [&](auto visit) {
      span.VisitStretch<N, kCount, /*kInStep=*/true>(span.begin, visit, loaded...);
    };
    op(Row<N, true, T, Team, decltype(each)>{out, team, each});
  }(span.LoadStretch<N, kCount>(in, span.begin)...);
}

/// There are fewer than 2^31 rows, so the grid always covers them, and needs no loop.
template <int N, class Op, class T, class... In>
__global__ void __launch_bounds__(kMaxTeam, kTeamsAtOnce<In...>)
    MapRowsKernel(const gpu::Turn turn, const int32 ahead, const Op op, const View<T> out,
                  In... in) {
  turn.Await();
  const uint32 row = blockIdx.x * blockDim.y + threadIdx.y;
  const bool exists = row < static_cast<uint32>(out.shape.rows);
  const Span span{exists ? static_cast<int32>(row) : 0, 0,
                  exists ? static_cast<uint32>(out.shape.cols) : 0};
  Team team;
  RunOnKeptRow<N>(op, out, span, team, ahead, in...);
}

template <int N, bool kKept, class Op, class T, class... In>
__global__ void __launch_bounds__(kMaxTeam, kTeamsAtOnce<In...>)
    MapLongRowsKernel(const gpu::Turn turn, const CrewPlan plan, gpu::Workspace* workspace,
                      const Op op, const View<T> out, In... in) {
  turn.Await();
  Crew crew(workspace, plan.members);
  for (uint32 row = crew.Index(); row < static_cast<uint32>(out.shape.rows); row += plan.crews) {
    Span span = SpanOfRow(static_cast<int32>(row), out.shape.cols, crew.Member(), plan.span);
    // Or the compiler would hold every spot's column in a register from row to row.
    asm volatile("" : "+r"(span.begin));
    if constexpr (kKept) {
      RunOnKeptRow<N>(op, out, span, crew, /*ahead=*/0, in...);
    } else {
      const auto each = [&](auto visit) { span.Stream<N>(visit, in...); };
      op(Row<N, false, T, Crew, decltype(each)>{out, crew, each});
    }
  }
  crew.Leave();
}

/// Returns false, and does nothing, if the rows are to be kept but cannot be.
template <int N, bool kKept, class Op, class T, class... In>
bool LaunchMapLongRows(const Op& op, const View<T>& out, const In&... in) {
  constexpr int32 kMaxKeptSpan = kMaxTeam * kKeptPacks<N, In...> * N;
  const auto kernel = MapLongRowsKernel<N, kKept, Op, T, In...>;
  static const int32 kResident =
      Smaller(gpu::ResidentBlocks(kernel, kMaxTeam), gpu::Workspace::kMaxBlocks);
  const CrewPlan plan = PlanCrews(out.shape, kMaxKeptSpan, kResident);
  if (kKept && plan.span > kMaxKeptSpan) return false;
  gpu::Launch(kernel, {.blocks = plan.crews * plan.members, .threads = kMaxTeam, .together = true},
              plan, gpu::Workspace::Current(), op, out, in...);
  return true;
}

template <int N, class Op, class T, class... In>
void LaunchMapRows(const Op& op, const View<T>& out, const In&... in) {
  constexpr int kKept = kKeptPacks<N, In...>;
  const RowPlan plan = PlanRows(out.shape.rows, out.shape.cols, N, kKept);
  if (plan.packs_per_thread <= kKept) {
    const int32 ahead =
        plan.team < kWarp ? 0 : RowsToLookAhead(out.shape, sizeof...(In) * sizeof(T));
    gpu::Launch(MapRowsKernel<N, Op, T, In...>, {plan.blocks, dim3(plan.team, plan.rows_per_block)},
                ahead, op, out, in...);
  } else if (!LaunchMapLongRows<N, true>(op, out, in...)) {
    LaunchMapLongRows<N, false>(op, out, in...);
  }
}

template <class Op, class T, class... In>
void Execute(MapRowsEngine /*engine*/, const Op& op, const View<T>& out, const In&... in) {
  WithWidth([&](auto width) { LaunchMapRows<width()>(op, out, in...); }, out, in...);
}

}  // namespace doppio::detail::kernels::cuda
