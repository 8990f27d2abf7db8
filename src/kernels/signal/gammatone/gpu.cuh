/// A thread runs one band of one frame. A block windows its frames into shared memory, a stretch at
/// a time, and all the bands of a frame read the same word.
#pragma once

#include "doppio/runtime/cuda/launch.cuh"
#include "kernels/signal/gammatone/gammatone.h"

namespace doppio::detail::kernels::cuda {
namespace {

constexpr int32 kGammatoneThreads = 128;  // Also the most bands, and the length of a stretch.
constexpr int32 kMostFrames = 8;

__global__ void __launch_bounds__(kGammatoneThreads)
    GammatoneKernel(const gpu::Dependency dependency, const GammatoneJob job,
                    const int32 frames_each) {
  // The gap keeps two frames of one warp in different banks.
  __shared__ __align__(16) double windowed[kMostFrames][kGammatoneThreads + 2];
  __shared__ double frame_bytes[kMostFrames * sizeof(GammatoneSignal) / sizeof(double)];
  auto* frames = reinterpret_cast<GammatoneSignal*>(frame_bytes);
  dependency.Await();
  const int32 count = Smaller<int32>(frames_each, job.signals.parts - blockIdx.x * frames_each);
  const int32 thread = threadIdx.x;
  if (thread < count) frames[thread] = job.Frame(blockIdx.x * frames_each + thread);
  __syncthreads();
  const int32 frame = thread / job.bands;
  const int32 band = thread % job.bands;
  const GammatoneFilter own = job.filters[band];
  const Cascade<double>::Coefficients filter{
      {own.feedback[0], own.feedback[1]}, {own.zeros[0], own.zeros[1], own.zeros[2], own.zeros[3]}};
  Cascade<double> cascade;
  const int32 steps = job.length + Cascade<double>::kDelay;
  for (int32 first = 0; first < steps; first += kGammatoneThreads) {
#pragma unroll
    for (int32 f = 0; f < kMostFrames; ++f) {
      if (f < count) windowed[f][thread] = Windowed(job, frames[f].samples, first + thread);
    }
    __syncthreads();
    if (frame < count) {
      const int32 stretch = Smaller(steps - first, int32{kGammatoneThreads});
#pragma unroll 16
      for (int32 n = 0; n < stretch; ++n) cascade.Step(filter, windowed[frame][n]);
    }
    __syncthreads();
  }
  if (frame < count) {
    *frames[frame].out.Row(band) = RootMeanSquare(job, band, cascade.Energy());
  }
}

inline void Execute(GammatoneEngine /*engine*/, const GammatoneJob& job) {
  const int32 frames_each = Smaller(kGammatoneThreads / job.bands, kMostFrames);
  gpu::Launch(GammatoneKernel, {CeilDiv(job.signals.parts, frames_each), kGammatoneThreads}, job,
              frames_each);
}

}  // namespace
}  // namespace doppio::detail::kernels::cuda
