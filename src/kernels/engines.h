/// The engines: the few loops that every operation runs on. Each takes a space, a functor from
/// ops/, and operands from operands.h. Every combination in use has a line in kernel-list.h.
///
/// Map, MapRows, ReduceRows and ReduceCols read their inputs as they were before the call, even if
/// those overlap the destination. Callers of the other engines see to that, with overlap.h.
#pragma once

#include "kernels/operands.h"
#include "kernels/overlap.h"
#include "runtime/hand-over.h"
#include "runtime/isa.h"

namespace doppio::detail::kernels {

struct MapEngine {};
struct MapRowsEngine {};
struct ReduceRowsEngine {};
struct ReduceColsEngine {};
struct ReduceGroupsEngine {};
struct ReduceAllEngine {};
struct ForEachEngine {};

namespace cpu {
template <Isa kIsa, class Engine, class... Args>
void RunWith(Engine engine, Args... args);
}

namespace cuda {
template <class Engine, class... Args>
void Run(Engine engine, Args... args);
}

/// Where ReduceAll puts its result: in its space, or on the host.
template <class State>
struct Total {
  State* data;
  bool on_host;
};

namespace cpu {
template <class Engine, class... Args>
void Run(Engine engine, const Args&... args) {
#if DOPPIO_HAVE_AVX
  const Isa isa = ActiveIsa();
  if (isa == Isa::kAvx512) return RunWith<Isa::kAvx512>(engine, args...);
  if (isa == Isa::kAvx2) return RunWith<Isa::kAvx2>(engine, args...);
#endif
  RunWith<Isa::kBaseline>(engine, args...);
}
}  // namespace cpu

template <class Space, class Engine, class... Args>
void Dispatch(Space space, Engine engine, const Args&... args) {
  DOPPIO_HAND_OVER(space, Run(engine, args...));
}

/// Whether a map would overwrite the input before it has read it. It would not if that is the
/// destination itself.
template <class Out, class Operand>
[[gnu::always_inline]] inline bool IsOverwritten(Out& out, Operand& in) {
  if constexpr (std::is_base_of_v<Out, Operand>) {
    if (IsSameView(out.Source(), in.Source())) return false;
  }
  return Reads(in, out.shape.rows, out.Source());
}

/// For the engines that map. The copies are made out of line, to keep small calls quick.
template <class Space, class Engine, class Op, class Out, class... In>
[[gnu::always_inline]] inline void DispatchMap(Space space, Engine engine, const Op& op, Out& out,
                                               In&... in) {
  if (out.shape.Size() == 0) return;
  if constexpr (sizeof...(In) > 0 && requires { out.Source(); }) {
    const auto& written = out.Source();
    if (written.stride < written.shape.cols && written.shape.rows > 1) {
      FailOverlappingRows(written.shape, written.stride);
    }
    const auto from_copies = [&]() __attribute__((cold, noinline)) {
      Snapshots snapshots(space);
      Dispatch(space, engine, op, out,
               (IsOverwritten(out, in) ? snapshots.CopyOperand(in, out.shape.rows) : in)...);
    };
    if ((IsOverwritten(out, in) || ...)) return from_copies();
  }
  Dispatch(space, engine, op, out, in...);
}

/// For the engines that reduce to a vector of `count` elements.
template <class Space, class Engine, class Op, class Finish, class T, class... In>
[[gnu::always_inline]] inline void DispatchReduce(Space space, Engine engine, const Op& op,
                                                  const Finish& finish, T* out, int32 count,
                                                  Shape shape, In&... in) {
  if (shape.Size() == 0) return;
  const Extent written(out, sizeof(T) * count);
  const auto from_copies = [&]() __attribute__((cold, noinline)) {
    Snapshots snapshots(space);
    Dispatch(space, engine, op, finish, out, shape,
             (Reads(in, shape.rows, written) ? snapshots.CopyOperand(in, shape.rows) : in)...);
  };
  if ((Reads(in, shape.rows, written) || ...)) return from_copies();
  Dispatch(space, engine, op, finish, out, shape, in...);
}

/// out(r, c) = op(in(r, c)...). `out` is any row operand.
template <class Space, class Op, class Out, class... In>
void Map(Space space, Op op, Out out, In... in) {
  DispatchMap(space, MapEngine{}, op, out, in...);
}

/// Calls op(row) for each row of `out`. With f a function of the inputs' values at one column, op
/// may call
///     row.Reduce(reducer, f)     any number of times, for the reduction of f over the row
///     row.Store(f, add = false)  once, last, to write or add f to the row of `out`
///     row.Through(f)             with one input, for a row of the values of f, computed once if
///                                they can be kept. It replaces this row, and cannot be added.
/// A long row may be cut into parts. Reduce is then row.Join(reducer, row.ReducePart(reducer, f)),
/// and joining is slow.
template <class Space, class Op, class T, class... In>
void MapRows(Space space, Op op, View<T> out, In... in) {
  DispatchMap(space, MapRowsEngine{}, op, out, in...);
}

/// Reduces op(in(r, c)...) over each row of `shape`, and calls finish(result, out + r).
template <class Space, class Op, class Finish, class T, class... In>
void ReduceRows(Space space, Op op, Finish finish, T* out, Shape shape, In... in) {
  DispatchReduce(space, ReduceRowsEngine{}, op, finish, out, shape.rows, shape, in...);
}

/// Reduces op(in(r, c)...) over each column of `shape`, and calls finish(result, out + c).
template <class Space, class Op, class Finish, class T, class... In>
void ReduceCols(Space space, Op op, Finish finish, T* out, Shape shape, In... in) {
  DispatchReduce(space, ReduceColsEngine{}, op, finish, out, shape.cols, shape, in...);
}

/// Reduces op(in(r, c)...) over each run of `group` columns, and calls finish(result, &out(r, g)).
template <class Space, class Op, class Finish, class T, class... In>
void ReduceGroups(Space space, Op op, Finish finish, View<T> out, int32 group, In... in) {
  if (out.shape.Size() > 0) Dispatch(space, ReduceGroupsEngine{}, op, finish, out, group, in...);
}

/// Reduces op(in(r, c)...) over all elements, and waits for the result.
template <class Space, class Op, class... In>
typename Op::State ReduceAll(Space space, Op op, Shape shape, In... in) {
  CheckMayWait(space);
  typename Op::State result = Op::Identity();
  const Total<typename Op::State> total{&result, /*on_host=*/true};
  if (shape.Size() > 0) Dispatch(space, ReduceAllEngine{}, op, total, shape, in...);
  return result;
}

/// As ReduceAll, but it leaves the result in the space's own memory, and does not wait.
template <class Space, class Op, class... In>
void ReduceAllInto(Space space, Op op, typename Op::State* out, Shape shape, In... in) {
  const Total<typename Op::State> total{out, /*on_host=*/false};
  if (shape.Size() > 0) return Dispatch(space, ReduceAllEngine{}, op, total, shape, in...);
  const typename Op::State nothing = Op::Identity();
  CopyBytes(RouteBetween(Host{}, space), out, &nothing, sizeof(nothing));
}

/// Calls op(r, c) at every position, in any order, for work that is not one output from its
/// inputs. The functor holds its own views. No call may touch what another writes.
template <class Space, class Op>
void ForEach(Space space, Op op, Shape shape) {
  if (shape.Size() > 0) Dispatch(space, ForEachEngine{}, op, shape);
}

}  // namespace doppio::detail::kernels
