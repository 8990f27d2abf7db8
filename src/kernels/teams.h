/// The Teams engine, for work that alternates between maps and sums over a small array: a row of a
/// minibatch, or a small matrix. A team is a block of threads on the GPU, and the vector lanes of
/// one thread on the CPU. An op has
///     kThreads           the size of its teams on the GPU
///     kSquadThreads      optionally: that of its squads there; by default 16
///     ScratchBytes()     optionally: what it needs at team.scratch
///     op(team, index)    which works in steps, each of which waits for the whole team:
///         team.For(count, f)          calls f(i), in any order
///         team.Once(f)                calls f()
///         team.Fill(out, count, f)    out[i] = f(i), with several reads under way at once
///         team.Sum(count, f)          these two give every member the result
///         team.Max(count, f)
///         team.Share(count, f)        calls f(squad, i), in any order. A squad is a few members,
///                                     with a For, a Once and a Sum of their own, and
///         squad.Rotate(x, y, count, f)   which turns each (x[i], y[i]) by the Angle f(x . y). Both
///                                     arrays are a multiple of 16 bytes in place and size.
/// Outside a step, every member runs the same code, and so must write nothing.
#pragma once

#include "kernels/engines.h"

namespace doppio::detail::kernels {

struct TeamsEngine {};

struct Angle {
  float cosine = 1;
  float sine = 0;

  DOPPIO_HD void Apply(float& x, float& y) const {
    const float old = x;
    x = cosine * old - sine * y;
    y = sine * old + cosine * y;
  }
};

/// Runs `work.rows` teams, each of which handles about `work.cols` elements.
template <class Space, class Op>
void Teams(Space space, Op op, Shape work) {
  if (work.rows > 0) Dispatch(space, TeamsEngine{}, op, work);
}

template <class Op>
concept NeedsScratch = requires(const Op& op) {
  op.ScratchBytes();
};

}  // namespace doppio::detail::kernels
