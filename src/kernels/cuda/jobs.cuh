#pragma once

#include "doppio/kernels/jobs.h"
#include "doppio/runtime/cuda/launch.cuh"

namespace doppio::detail::kernels::cuda {

struct BlockTeam {
  static constexpr int32 kThreads = 256;

  double* scratch;

  template <class F>
  DOPPIO_DEVICE void For(int32 count, F f) const {
    for (int32 i = threadIdx.x; i < count; i += kThreads) f(i);
    __syncthreads();
  }

  template <class F>
  DOPPIO_DEVICE void For(int32 rows, int32 cols, F f) const {
    For(rows * cols, [=](uint32 i) { f(i / cols, i % cols); });
  }
};

template <class Op>
__global__ void __launch_bounds__(BlockTeam::kThreads, 3)
    JobsKernel(const gpu::Turn turn, const Op op, const JobList<typename Op::Job> list) {
  extern __shared__ double team_scratch[];
  turn.Await();
  const auto own = list[blockIdx.x];
  op(BlockTeam{team_scratch}, own.job, own.index);
}

template <class Op>
void Execute(JobsEngine /*engine*/, const Op& op, const JobList<typename Op::Job>& list) {
  [[maybe_unused]] static const size_t kAllowed = gpu::AllowAllSharedMemory(JobsKernel<Op>);
  gpu::Launch(JobsKernel<Op>, {list.parts, BlockTeam::kThreads, Op::kScratch * sizeof(double)}, op,
              list);
}

}  // namespace doppio::detail::kernels::cuda
