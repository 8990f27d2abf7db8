/// The GPU engines that give each row a team of threads: ReduceRows and MapRows.
#pragma once

#include "doppio/kernels/cuda/team.cuh"
#include "doppio/kernels/engines.h"

namespace doppio::detail::kernels::cuda {

/// Packs of each operand that a thread has in flight when it streams a row.
template <int N>
inline constexpr int kStreamedPacks = N == 1 ? 8 : 4;

/// Packs of each operand that a thread can keep in registers.
template <int N, class... In>
inline constexpr int kKeptPacks = (sizeof...(In) <= 2 ? 2 : 1) * kStreamedPacks<N>;

/// A team's row. Past the last row a team still takes part in shuffles, but has no columns.
struct TeamRow {
  int32 row;
  int32 cols;

  /// This thread's k-th spot in the stretch that starts at column `first`. Beyond the row its
  /// column is not one to load from.
  template <int N>
  DOPPIO_DEVICE Spot At(uint32 first, int k) const {
    const uint32 col = first + (k * blockDim.x + threadIdx.x) * N;
    return {row, static_cast<int32>(col), static_cast<int32>(cols - col)};
  }

  template <int N, int kCount, class Operand>
  DOPPIO_DEVICE auto LoadStretch(const Operand& operand, uint32 first) const {
    Array<Pack<typename Operand::Value, N>, kCount> packs;
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      // Loading column 0 in vain costs less than a condition, which would spread the loads out.
      const Spot spot = At<N>(first, k);
      packs.at[k] = Load<N>(operand, Spot{row, spot.valid > 0 ? spot.col : 0, spot.valid});
    }
    return packs;
  }

  /// Calls visit(spot, packs...) for each spot of a stretch that has been loaded.
  template <int N, int kCount, class Visit, class... Loaded>
  DOPPIO_DEVICE void VisitStretch(uint32 first, Visit visit, const Loaded&... loaded) const {
#pragma unroll
    for (int k = 0; k < kCount; ++k) {
      if (const Spot spot = At<N>(first, k); spot.valid > 0) visit(spot, loaded.at[k]...);
    }
  }

  /// Calls visit(spot, packs...) for each of this thread's spots, loading as it goes.
  template <int N, class Visit, class... In>
  DOPPIO_DEVICE void Stream(Visit visit, const In&... in) const {
    constexpr int kCount = kStreamedPacks<N>;
    for (uint32 first = 0; first < static_cast<uint32>(cols); first += kCount * blockDim.x * N) {
      VisitStretch<N, kCount>(first, visit, LoadStretch<N, kCount>(in, first)...);
    }
  }
};

/// There are fewer than 2^31 rows, so the grid always covers them, and needs no loop.
DOPPIO_DEVICE TeamRow RowOfThisTeam(Shape shape) {
  const uint32 row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= static_cast<uint32>(shape.rows)) return {0, 0};
  return {static_cast<int32>(row), shape.cols};
}

/// `each(visit)` calls visit(spot, packs...) for this thread's share of a row.
template <int N, class Reducer, class Each, class Term>
DOPPIO_DEVICE typename Reducer::State ReduceRow(const Each& each, const Term& term) {
  auto total = Reducer::Identity();
  each([&](Spot spot, const auto&... packs) {
    MergeSpot<N, Reducer>(&total, term, spot, packs...);
  });
  return ReduceTeam<Reducer>(total);
}

/// The row that a MapRows functor works on.
template <int N, class T, class Each>
struct Row {
  const View<T>& out;
  Each each;

  template <class Reducer, class Term>
  DOPPIO_DEVICE typename Reducer::State Reduce(Reducer /*reducer*/, Term term) const {
    return ReduceRow<N, Reducer>(each, term);
  }

  template <class Op>
  DOPPIO_DEVICE void Store(Op op, bool add = false) const {
    const auto sum = [op](T s, auto... values) { return s + op(values...); };
    each([&](Spot spot, const auto&... packs) {
      if (!add) return StoreMapped<N>(op, out, spot, packs...);
      StoreMapped<N>(sum, out, spot, Load<N>(out, spot), packs...);
    });
  }
};

template <int N, class Op, class T, class Each>
DOPPIO_DEVICE void RunOnRow(const Op& op, const View<T>& out, Each each) {
  op(Row<N, T, Each>{out, each});
}

/// Reads the row once, however many passes the functor makes.
template <int N, int kCount, class Op, class T, class... Loaded>
DOPPIO_DEVICE void RunOnKeptRow(const Op& op, const View<T>& out, const TeamRow& row,
                                const Loaded&... loaded) {
  RunOnRow<N>(op, out, [&](auto visit) { row.VisitStretch<N, kCount>(0, visit, loaded...); });
}

/// With one operand, two full teams must fit a multiprocessor: one loads while the other computes.
template <int N, class Op, class T, class... In>
__global__ void __launch_bounds__(kMaxTeam, sizeof...(In) == 1 ? 2 : 1)
    MapKeptRowsKernel(const Op op, const View<T> out, In... in) {
  const TeamRow row = RowOfThisTeam(out.shape);
  constexpr int kCount = kKeptPacks<N, In...>;
  RunOnKeptRow<N, kCount>(op, out, row, row.LoadStretch<N, kCount>(in, 0)...);
}

/// For rows too long for registers: each pass reads the row again, mostly from L2.
template <int N, class Op, class T, class... In>
__global__ void __launch_bounds__(kMaxTeam)
    MapStreamedRowsKernel(const Op op, const View<T> out, In... in) {
  const TeamRow row = RowOfThisTeam(out.shape);
  RunOnRow<N>(op, out, [&](auto visit) { row.Stream<N>(visit, in...); });
}

template <int N, class Op, class Finish, class T, class... In>
__global__ void __launch_bounds__(kMaxTeam)
    ReduceRowsKernel(const Op op, const Finish finish, T* out, const Shape shape, In... in) {
  const TeamRow row = RowOfThisTeam(shape);
  const auto total = ReduceRow<N, Op>([&](auto visit) { row.Stream<N>(visit, in...); }, op);
  if (row.cols > 0 && threadIdx.x == 0) finish(total, out + row.row);
}

template <int N, class Op, class T, class... In>
void LaunchMapRows(const Op& op, const View<T>& out, const In&... in) {
  constexpr int kKept = kKeptPacks<N, In...>;
  const RowPlan plan = PlanRows(out.shape, N, kKept);
  gpu::Launch(plan.packs_per_thread <= kKept ? MapKeptRowsKernel<N, Op, T, In...>
                                             : MapStreamedRowsKernel<N, Op, T, In...>,
              plan.blocks, dim3(plan.team, plan.rows_per_block), op, out, in...);
}

template <int N, class Op, class Finish, class T, class... In>
void LaunchReduceRows(const Op& op, const Finish& finish, T* out, Shape shape, const In&... in) {
  const RowPlan plan = PlanRows(shape, N, 4 * kStreamedPacks<N>);
  gpu::Launch(ReduceRowsKernel<N, Op, Finish, T, In...>, plan.blocks,
              dim3(plan.team, plan.rows_per_block), op, finish, out, shape, in...);
}

template <class Op, class T, class... In>
void Execute(MapRowsEngine /*engine*/, const Op& op, const View<T>& out, const In&... in) {
  WithWidth([&](auto width) { LaunchMapRows<width()>(op, out, in...); }, out, in...);
}

template <class Op, class Finish, class T, class... In>
void Execute(ReduceRowsEngine /*engine*/, const Op& op, const Finish& finish, T* out, Shape shape,
             const In&... in) {
  WithWidth([&](auto width) { LaunchReduceRows<width()>(op, finish, out, shape, in...); }, in...);
}

}  // namespace doppio::detail::kernels::cuda
