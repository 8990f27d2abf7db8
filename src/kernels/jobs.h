/// The Jobs engine, for lists of work of uneven sizes. Each job is cut into parts, and each part is
/// done by a team: a block of threads on the GPU, the vector lanes of one thread on the CPU. An op
/// has
///     Job                      a plain struct
///     kScratch                 how many doubles a team needs at team.scratch
///     Parts(job)               on the host
///     op(team, job, part)      which does its work in steps:
///         team.For(count, f)         calls f(i), in any order, and waits for all
///         team.For(rows, cols, f)    the same with f(r, c); neighbouring c run side by side
/// Outside a step, every member of a team runs the same code, and so must write nothing.
///
/// These kernels are compiled with no contraction, and fuse only where they call Fma. So both
/// devices give the same bits.
#pragma once

#include <cmath>

#include "kernels/bisect.h"

namespace doppio::detail::kernels {

struct JobsEngine {};

template <class Job>
struct JobList {
  const Job* jobs;
  const int32* ends;  ///< the number of parts of each job and those before it
  int32 count;
  int32 parts;

  struct Part {
    Job job;
    int32 index;  ///< within the job
  };

  DOPPIO_HD Part operator[](int32 part) const {
    const int32 low = FirstWhere(count - 1, [&](int32 job) { return ends[job] > part; });
    return {jobs[low], part - (low > 0 ? ends[low - 1] : 0)};
  }
};

/// a * b + c, with one rounding unless the processor has no instruction for that.
DOPPIO_HD double Fma(double a, double b, double c) {
#if defined(__CUDA_ARCH__) || defined(__FMA__) || defined(__FP_FAST_FMA)
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

/// Halves `count` values until `left` remain, by merge(kept, dropped). Both are powers of two.
template <class Team, class Merge>
DOPPIO_HD void Fold(const Team& team, int32 count, int32 left, Merge merge) {
  for (int32 half = count / 2; half >= left; half /= 2) {
    team.For(half, [=](int32 i) { merge(i, i + half); });
  }
}

/// Adds up a few rows, in an order that only their length decides.
struct RowSums {
  static constexpr int32 kRows = 8;
  static constexpr int32 kLanes = 32;
  static constexpr int32 kScratch = kRows * kLanes;

  /// Calls finish(r, the sum of term(r, c) over c).
  template <class Team, class Term, class Finish>
  static DOPPIO_HD void Run(const Team& team, int32 rows, int32 cols, Term term, Finish finish) {
    double* sums = team.scratch;
    team.For(rows, kLanes, [=](int32 r, int32 lane) { sums[r * kLanes + lane] = 0; });
    for (int64 first = 0; first < cols; first += kLanes) {
      team.For(rows, static_cast<int32>(Smaller<int64>(cols - first, kLanes)),
               [=](int32 r, int32 lane) { sums[r * kLanes + lane] += term(r, first + lane); });
    }
    team.For(rows, [=](int32 r) {
      double sum = 0;
      for (int32 lane = 0; lane < kLanes; ++lane) sum += sums[r * kLanes + lane];
      finish(r, sum);
    });
  }
};

}  // namespace doppio::detail::kernels
