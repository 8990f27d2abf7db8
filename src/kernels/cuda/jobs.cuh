#pragma once

#include "doppio/runtime/memory.h"
#include "kernels/jobs.h"
#include "runtime/cuda/launch.cuh"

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

/// For a GPU whose blocks have too little shared memory, as Turing's do for the largest ops.
template <class Op>
__global__ void __launch_bounds__(BlockTeam::kThreads)
    SpilledJobsKernel(const gpu::Turn turn, const Op op, const JobList<typename Op::Job> list,
                      double* scratch) {
  turn.Await();
  for (int64 part = blockIdx.x; part < list.parts; part += gridDim.x) {
    const auto own = list[part];
    op(BlockTeam{scratch + blockIdx.x * Op::kScratch}, own.job, own.index);
  }
}

template <class Op>
void Execute(JobsEngine /*engine*/, const Op& op, const JobList<typename Op::Job>& list) {
  constexpr size_t kBytes = Op::kScratch * sizeof(double);
  if constexpr (kBytes > 48 << 10) {  // What a block has without asking.
    static const size_t kAllowed = gpu::AllowAllSharedMemory(JobsKernel<Op>);
    if (kBytes > kAllowed) {
      constexpr int32 kBlocks = 128;
      const Buffer scratch(kBlocks * kBytes, Device{});
      return gpu::Launch(SpilledJobsKernel<Op>, {kBlocks, BlockTeam::kThreads}, op, list,
                         scratch.As<double>());
    }
  }
  gpu::Launch(JobsKernel<Op>, {list.parts, BlockTeam::kThreads, kBytes}, op, list);
}

}  // namespace doppio::detail::kernels::cuda
