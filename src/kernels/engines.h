/// The engines: the few loops that every operation runs on. Each takes a space, a functor from
/// ops/, and operands from operands.h. Every combination in use has a line in kernel-list.h.
///
/// Map, MapRows, ReduceRows and ReduceCols read their inputs as they were before the call, even if
/// those overlap the destination. Callers of the other engines see to that, with overlap.h.
#pragma once

#include "doppio/kernels/dispatch.h"
#include "doppio/runtime/isa.h"
#include "runtime/either-device.h"

namespace doppio::detail::kernels {

struct ReduceGroupsEngine {};
struct ForEachEngine {};

namespace cpu {
template <Isa kIsa, class Engine, class... Args>
void RunWith(Engine engine, Args... args);
}

namespace cuda {
template <class Engine, class... Args>
void Run(Engine engine, Args... args);
}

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

/// The back end of dispatch.h for the library's own calls.
struct Listed {
  template <class... Args>
  static void Run(const Args&... args) {
    Dispatch(args...);
  }
};

/// out(r, c) = op(in(r, c)...). `out` is any row operand.
template <class Space, class Op, class Out, class... In>
void Map(Space space, Op op, Out out, In... in) {
  DispatchMap<Listed>(space, MapEngine{}, op, out, in...);
}

/// Calls op(row) for each row of `out`. With f a function of the inputs' values at one column, op
/// may call
///     row.Reduce(reducer, f)     any number of times, for the reduction of f over the row
///     row.Store(f, add = false)  once, last, to write or add f to the row of `out`
///     row.Through(f)             with one input, for a row of the values of f, computed once if
///                                they can be kept. It replaces this row, and cannot be added.
/// A long row may be cut into parts. Reduce is then row.Join(reducer, row.ReducePart(reducer, f)),
/// and joining is slow. All rows must make the same calls, unless op has kRowsMayDiverge.
template <class Space, class Op, class T, class... In>
void MapRows(Space space, Op op, View<T> out, In... in) {
  DispatchMap<Listed>(space, MapRowsEngine{}, op, out, in...);
}

/// Reduces op(in(r, c)...) over each row of `shape`, and calls finish(result, out + r).
template <class Space, class Op, class Finish, class T, class... In>
void ReduceRows(Space space, Op op, Finish finish, T* out, Shape shape, In... in) {
  DispatchReduce<Listed>(space, ReduceRowsEngine{}, op, finish, out, shape.rows, shape, in...);
}

/// Reduces op(in(r, c)...) over each column of `shape`, and calls finish(result, out + c).
template <class Space, class Op, class Finish, class T, class... In>
void ReduceCols(Space space, Op op, Finish finish, T* out, Shape shape, In... in) {
  DispatchReduce<Listed>(space, ReduceColsEngine{}, op, finish, out, shape.cols, shape, in...);
}

/// Reduces op(in(r, c)...) over each run of `group` columns, and calls finish(result, &out(r, g)).
template <class Space, class Op, class Finish, class T, class... In>
void ReduceGroups(Space space, Op op, Finish finish, View<T> out, int32 group, In... in) {
  if (out.shape.Size() > 0) Dispatch(space, ReduceGroupsEngine{}, op, finish, out, group, in...);
}

/// Reduces op(in(r, c)...) over all elements, and waits for the result.
template <class Space, class Op, class... In>
typename Op::State ReduceAll(Space space, Op op, Shape shape, In... in) {
  return DispatchTotal<Listed>(space, op, shape, in...);
}

/// As ReduceAll, but it leaves the result in the space's own memory, and does not wait.
template <class Space, class Op, class... In>
void ReduceAllInto(Space space, Op op, typename Op::State* out, Shape shape, In... in) {
  DispatchTotalInto<Listed>(space, op, out, shape, in...);
}

/// Calls op(r, c) at every position, in any order, for work that is not one output from its
/// inputs. The functor holds its own views. No call may touch what another writes.
template <class Space, class Op>
void ForEach(Space space, Op op, Shape shape) {
  if (shape.Size() > 0) Dispatch(space, ForEachEngine{}, op, shape);
}

}  // namespace doppio::detail::kernels
