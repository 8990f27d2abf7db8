/// What comes before an engine runs: an input that the destination overlaps is replaced by a copy.
/// A *back end* has Run(space, engine, arguments...), which hands the work to the CPU or the GPU.
#pragma once

#include "doppio/kernels/operands.h"
#include "doppio/kernels/overlap.h"

namespace doppio::detail::kernels {

struct MapEngine {};
struct MapRowsEngine {};
struct ReduceRowsEngine {};
struct ReduceColsEngine {};
struct ReduceAllEngine {};

/// Where ReduceAll puts its result: in its space, or on the host.
template <class State>
struct Total {
  State* data;
  bool on_host;
};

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
template <class Backend, class Space, class Engine, class Op, class Out, class... In>
[[gnu::always_inline]] inline void DispatchMap(Space space, Engine engine, const Op& op, Out& out,
                                               In&... in) {
  if (out.shape.Size() == 0) return;
  if constexpr (sizeof...(In) > 0 && kHasSource<Out>) {
    const auto& written = out.Source();
    if (written.stride < written.shape.cols && written.shape.rows > 1) {
      FailOverlappingRows(written.shape, written.stride);
    }
    const auto from_copies = [&]() __attribute__((cold, noinline)) {
      Snapshots snapshots(space);
      Backend::Run(space, engine, op, out,
                   (IsOverwritten(out, in) ? snapshots.CopyOperand(in, out.shape.rows) : in)...);
    };
    if ((IsOverwritten(out, in) || ...)) return from_copies();
  }
  Backend::Run(space, engine, op, out, in...);
}

/// For the engines that reduce to a vector of `count` elements.
template <class Backend, class Space, class Engine, class Op, class Finish, class T, class... In>
[[gnu::always_inline]] inline void DispatchReduce(Space space, Engine engine, const Op& op,
                                                  const Finish& finish, T* out, int32 count,
                                                  Shape shape, In&... in) {
  if (shape.Size() == 0) return;
  const Extent written(out, sizeof(T) * count);
  const auto from_copies = [&]() __attribute__((cold, noinline)) {
    Snapshots snapshots(space);
    Backend::Run(space, engine, op, finish, out, shape,
                 (Reads(in, shape.rows, written) ? snapshots.CopyOperand(in, shape.rows) : in)...);
  };
  if ((Reads(in, shape.rows, written) || ...)) return from_copies();
  Backend::Run(space, engine, op, finish, out, shape, in...);
}

/// For ReduceAll, if the host is to wait for the result.
template <class Backend, class Space, class Op, class... In>
typename Op::State DispatchTotal(Space space, const Op& op, Shape shape, const In&... in) {
  CheckMayWait(space);
  typename Op::State result = Op::Identity();
  const Total<typename Op::State> total{&result, /*on_host=*/true};
  if (shape.Size() > 0) Backend::Run(space, ReduceAllEngine{}, op, total, shape, in...);
  return result;
}

/// For ReduceAll, if the result stays in the space.
template <class Backend, class Space, class Op, class... In>
void DispatchTotalInto(Space space, const Op& op, typename Op::State* out, Shape shape,
                       const In&... in) {
  const Total<typename Op::State> total{out, /*on_host=*/false};
  if (shape.Size() > 0) return Backend::Run(space, ReduceAllEngine{}, op, total, shape, in...);
  const typename Op::State nothing = Op::Identity();
  CopyBytes(RouteBetween(Host{}, space), out, &nothing, sizeof(nothing));
}

}  // namespace doppio::detail::kernels
