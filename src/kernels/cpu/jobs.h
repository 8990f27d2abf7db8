#pragma once

#include "doppio/runtime/threads.h"
#include "kernels/jobs.h"

namespace doppio::detail::kernels::cpu {
namespace {

struct LaneTeam {
  double* scratch;

  template <class F>
  [[gnu::flatten]] void For(int32 count, F f) const {
#pragma omp simd
    for (int32 i = 0; i < count; ++i) f(i);
  }

  template <class F>
  [[gnu::flatten]] void For(int32 rows, int32 cols, F f) const {
    for (int32 r = 0; r < rows; ++r) {
#pragma omp simd
      for (int32 c = 0; c < cols; ++c) f(r, c);
    }
  }
};

template <class Op>
[[gnu::flatten]] void RunPart(Op op, JobList<typename Op::Job> list, int32 part) {
  alignas(64) double scratch[Op::kScratch + 1];
  const auto own = list[part];
  op(LaneTeam{scratch}, own.job, own.index);
}

template <class Op>
void Execute(JobsEngine /*engine*/, const Op& op, const JobList<typename Op::Job>& list) {
  ParallelFor(list.parts, [&](int64 part) { RunPart(op, list, static_cast<int32>(part)); });
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
