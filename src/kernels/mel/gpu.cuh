/// A block keeps a tile of frames in shared memory. A warp does one butterfly, or one filter, of
/// all 32 frames, so it reads each table with one broadcast and never diverges. The tables are
/// copied there too, since the samples push them out of L1. Frames too long for that come in
/// smaller tiles, and leave the tables where they are.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cmath>

#include "doppio/base/error.h"
#include "doppio/runtime/cuda/launch.cuh"
#include "doppio/runtime/memory.h"
#include "kernels/mel/steps.h"

namespace doppio::detail::kernels::cuda {
namespace {

constexpr int32 kWarp = 32;
constexpr int32 kMaxMelThreads = 512;
constexpr int32 kClampThreads = 256;

/// The distance between two cells of one frame, in cells. It is odd, so that a warp meets each bank
/// once along a frame too.
DOPPIO_HD constexpr int32 PitchFor(int32 lanes) { return lanes | 1; }

struct MelBlock {
  using Value = float;
  using Bits = uint32;

  const char* tables;
  Cell<float>* cells;  ///< of this thread's frame
  int32 pitch;
  int32 lane;
  int32 member;
  int32 members;

  DOPPIO_DEVICE Cell<float>& operator[](int32 n) const { return cells[n * pitch]; }

  /// The upper 16 frames swap the halves, so that a warp's words lie in 32 banks.
  DOPPIO_DEVICE float& Half(int32 n, int32 half) const {
    return (&cells->re + (half ^ lane >> 4))[2 * n * pitch];
  }

  template <class F>
  DOPPIO_DEVICE void For(int32 count, F f) const {
#pragma unroll 1
    for (int32 i = member; i < count; i += members) f(i);
    __syncthreads();
  }

  template <class F>
  DOPPIO_DEVICE Bits EachLane(F f) const {
    return static_cast<Bits>(f(lane));
  }

  static DOPPIO_DEVICE float Log(float x) { return __logf(x); }
  static DOPPIO_DEVICE float Sqrt(float x) { return sqrtf(x); }
  static DOPPIO_DEVICE float ToValue(Bits x) { return static_cast<float>(x); }
};

DOPPIO_DEVICE void LoadSample(float* to, const float* from) {
  __pipeline_memcpy_async(to, from, sizeof(float));
}

/// A warp reads 32 neighbouring samples of a few frames at a time. Lanes beyond the clip's end get
/// silence.
DOPPIO_DEVICE void LoadFrames(Cell<float>* cells, int32 lanes, const MelPlan& plan,
                              const MelClip& clip, int32 first) {
  constexpr int32 kFramesEach = 16;
  const int32 group_bits = lanes > kFramesEach ? 1 : 0;
  const int32 items = (2 * plan.bins + kWarp - 1) / kWarp << group_bits;
  for (int32 item = threadIdx.x / kWarp; item < items; item += blockDim.x / kWarp) {
    const int32 j = (item >> group_bits) * kWarp + threadIdx.x % kWarp;
    const int32 lane = (item & group_bits) * kFramesEach;
    if (j >= 2 * plan.bins) continue;
    float* to = &cells[j / 2 * PitchFor(lanes) + lane].re + j % 2;
    const int64 at = clip.StartOf(plan, first + lane) + j;
    const int32 live = j < plan.length ? Smaller(clip.frames - first, lanes) - lane : 0;
    if (live >= kFramesEach && at >= 0 && at + (kFramesEach - 1) * plan.shift < clip.size) {
      const float* from = clip.samples + at;
      Repeat<kFramesEach>([&](auto f) { LoadSample(to + 2 * f, from + f * plan.shift); });
      continue;
    }
    Repeat<kFramesEach>([&](auto f) {
      if (f >= live && f < lanes) to[2 * f] = 0;
    });
#pragma unroll 4
    for (int32 f = 0; f < Smaller(live, int32{kFramesEach}); ++f) {
      const int64 i = clip.Mirror(plan, at + f * plan.shift);
      i < clip.size ? LoadSample(to + 2 * f, clip.samples + i) : void(to[2 * f] = 0);
    }
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

/// The largest of the block's values, for each thread. `shared` has a float for each warp.
DOPPIO_DEVICE float BlockPeak(float value, float* shared) {
  for (int32 step = kWarp / 2; step > 0; step /= 2) {
    value = fmaxf(value, __shfl_xor_sync(~0U, value, step));
  }
  if (threadIdx.x % kWarp == 0) shared[threadIdx.x / kWarp] = value;
  __syncthreads();
  for (uint32 warp = 0; warp < blockDim.x / kWarp; ++warp) value = fmaxf(value, shared[warp]);
  return value;
}

template <bool kWhole>
__global__ void __launch_bounds__(kMaxMelThreads, 2)
    MelKernel(const gpu::Dependency dependency, const __grid_constant__ MelPlan plan,
              const __grid_constant__ MelGroup group, const __grid_constant__ MelTiles tiles,
              float* peaks) {
  extern __shared__ int4 shared_tile[];
  const int32 table_units = kWhole ? plan.table_bytes / sizeof(int4) : 0;
  auto* tile_cells = reinterpret_cast<Cell<float>*>(shared_tile + table_units);
  // No earlier kernel writes them, so this need not await the dependency.
  for (int32 i = threadIdx.x; i < table_units; i += blockDim.x) {
    __pipeline_memcpy_async(shared_tile + i, plan.tables + i * sizeof(int4), sizeof(int4));
  }
  const int32 c = tiles.ClipOf(blockIdx.x);
  const MelClip& clip = group.clips[c];
  const int32 lanes = kWhole ? kWarp : tiles.lanes;
  const int32 first = static_cast<int32>(blockIdx.x - tiles.starts[c]) * lanes;
  const int32 frames = Smaller(clip.frames - first, lanes);
  const int32 lane = threadIdx.x & (lanes - 1);
  const int32 shift = kWhole ? 5 : __ffs(lanes) - 1;
  const MelBlock block{kWhole ? reinterpret_cast<const char*>(shared_tile) : plan.tables,
                       tile_cells + lane,
                       PitchFor(lanes),
                       lane,
                       static_cast<int32>(threadIdx.x >> shift),
                       static_cast<int32>(blockDim.x >> shift)};
  const MelSteps<MelBlock> steps(block, plan, clip);
  dependency.Await();
  LoadFrames(tile_cells, lanes, plan, clip, first);
  steps.TakeSpectra(first);
  if (plan.whisper) {
    float peak = kWhisperLeast;
    float* out = clip.out + first + lane;
    steps.Filter([&](int32 filter, float value) {
      peak = fmaxf(peak, value);
      if (lane < frames) out[int64{filter} * clip.stride] = value;
    });
    peak = BlockPeak(peak, &tile_cells->re);
    if (threadIdx.x == 0) peaks[blockIdx.x] = peak;
    return;
  }
  const int32 half = steps.MakeColumns();
  for (int32 f = threadIdx.x / kWarp; f < frames; f += blockDim.x / kWarp) {
    const MelBlock frame{nullptr, tile_cells + f, block.pitch, f, 0, 0};
    float* row = clip.out + int64{first + f} * clip.stride;
#pragma unroll 1
    for (int32 column = threadIdx.x % kWarp; column < plan.dim; column += kWarp) {
      row[column] = frame.Half(column, half);
    }
  }
}

/// A block takes one of `pieces` of a band of a clip. The last clips go first, since L2 has them.
__global__ void __launch_bounds__(kClampThreads)
    ClampKernel(const gpu::Dependency dependency, const __grid_constant__ MelGroup group,
                const __grid_constant__ MelTiles tiles, const float* peaks, const int32 bands,
                const int32 pieces) {
  constexpr int32 kInFlight = 12;
  __shared__ float shared[kClampThreads / kWarp];
  const int32 c = group.count - 1 - blockIdx.x / (bands * pieces);
  const MelClip& clip = group.clips[c];
  float* row = clip.out + int64{blockIdx.x / pieces % bands} * clip.stride;
  dependency.Await();
  float peak = kWhisperLeast;
  for (int64 tile = tiles.starts[c] + threadIdx.x; tile < tiles.starts[c + 1];
       tile += kClampThreads) {
    peak = fmaxf(peak, peaks[tile]);
  }
  const float least = fmaxf(BlockPeak(peak, shared) - kWhisperRange, kWhisperLeast);
  constexpr int32 kStretch = kInFlight * kClampThreads;
  for (int32 first = blockIdx.x % pieces * kStretch + threadIdx.x; first < clip.all_frames;
       first += pieces * kStretch) {
    float values[kInFlight];
#pragma unroll
    for (int32 i = 0; i < kInFlight; ++i) {
      const int32 t = first + i * kClampThreads;
      values[i] = t < clip.frames ? row[t] : least - 1;
    }
#pragma unroll
    for (int32 i = 0; i < kInFlight; ++i) {
      const int32 t = first + i * kClampThreads;
      if (t < clip.all_frames && values[i] < least) row[t] = least;
    }
  }
}

inline void Execute(MelEngine /*engine*/, const MelPlan& plan, const MelGroup& group) {
  static const size_t kAllowed = Smaller(gpu::AllowAllSharedMemory(MelKernel<true>),
                                         gpu::AllowAllSharedMemory(MelKernel<false>));
  const auto bytes_for = [&](int32 lanes) {
    return sizeof(Cell<float>) * PitchFor(lanes) * plan.cells +
           (lanes == kWarp ? plan.table_bytes : 0);
  };
  int32 lanes = kWarp;
  while (lanes > 1 && bytes_for(lanes) > kAllowed) lanes /= 2;
  if (bytes_for(lanes) > kAllowed) throw Error("the frames are too long for this GPU; use the CPU");
  const MelTiles tiles(group, lanes);
  const Buffer peaks(plan.whisper ? sizeof(float) * tiles.Count() : 0, Device{});
  // The warps should share the butterflies evenly.
  const uint32 threads = plan.bins % 5 == 0 ? 10 * kWarp
                         : plan.bins < 256  ? 8 * kWarp
                                            : kMaxMelThreads;
  if (tiles.Count() > 0) {
    gpu::Launch(lanes == kWarp ? MelKernel<true> : MelKernel<false>,
                {tiles.Count(), threads, bytes_for(lanes)}, plan, group, tiles, peaks.As<float>());
  }
  if (!plan.whisper) return;
  int32 longest = 0;
  for (int32 c = 0; c < group.count; ++c) longest = Larger(longest, group.clips[c].all_frames);
  const int32 pieces = Smaller(1 + longest / 8192, 16);
  gpu::Launch(ClampKernel, {group.count * plan.filters * pieces, kClampThreads}, group, tiles,
              peaks.As<float>(), plan.filters, pieces);
}

}  // namespace
}  // namespace doppio::detail::kernels::cuda
