#pragma once

#include "kernels/cuda/packs.cuh"
#include "kernels/cuda/team.cuh"
#include "kernels/ops/reductions.h"
#include "kernels/teams.h"

namespace doppio::detail::kernels::cuda {

template <int32 kLanes>
struct Squad {
  static DOPPIO_DEVICE int32 Lane() { return threadIdx.x % kLanes; }
  static DOPPIO_DEVICE uint32 Mask() {
    return ((1U << kLanes) - 1) << (threadIdx.x % kWarp / kLanes * kLanes);
  }

  template <class F>
  DOPPIO_DEVICE void For(int32 count, F f) const {
    for (int32 i = Lane(); i < count; i += kLanes) f(i);
    __syncwarp(Mask());
  }

  template <class F>
  DOPPIO_DEVICE void Once(F f) const {
    __syncwarp(Mask());
    if (Lane() == 0) f();
    __syncwarp(Mask());
  }

  template <class F>
  DOPPIO_DEVICE auto Sum(int32 count, F f) const {
    decltype(f(0)) sum = 0;
    for (int32 i = Lane(); i < count; i += kLanes) sum += f(i);
    return Total(sum);
  }

  /// The start of both arrays stays in registers meanwhile.
  template <class F>
  DOPPIO_DEVICE void Rotate(float* x, float* y, int32 count, F f) const {
    constexpr int kHeld = 3;
    const auto place = [](int k) { return 4 * (Lane() + k * kLanes); };
    const auto pack = [&](float* row, int k) {
      return reinterpret_cast<Pack<float, 4>*>(row + place(k));
    };
    Pack<float, 4> xs[kHeld] = {};
    Pack<float, 4> ys[kHeld] = {};
    float dots[4] = {};
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      if (place(k) < count) xs[k] = *pack(x, k), ys[k] = *pack(y, k);
#pragma unroll
      for (int j = 0; j < 4; ++j) dots[j] += xs[k].at[j] * ys[k].at[j];
    }
    const int32 rest = 4 * kHeld * kLanes + Lane();
#pragma unroll 1
    for (int32 i = rest; i < count; i += kLanes) dots[0] += x[i] * y[i];
    const Angle angle = f(Total((dots[0] + dots[1]) + (dots[2] + dots[3])));
    if (angle.sine == 0) return;
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
#pragma unroll
      for (int j = 0; j < 4; ++j) angle.Apply(xs[k].at[j], ys[k].at[j]);
      if (place(k) < count) *pack(x, k) = xs[k], *pack(y, k) = ys[k];
    }
#pragma unroll 1
    for (int32 i = rest; i < count; i += kLanes) angle.Apply(x[i], y[i]);
  }

 private:
  template <class T>
  static DOPPIO_DEVICE T Total(T sum) {
#pragma unroll
    for (int mask = 1; mask < kLanes; mask *= 2) sum += __shfl_xor_sync(Mask(), sum, mask);
    return sum;
  }
};

template <class Op>
inline constexpr int32 kSquadThreads = 16;
template <class Op>
requires requires { Op::kSquadThreads; }
inline constexpr int32 kSquadThreads<Op> = Op::kSquadThreads;

template <int32 kThreads, int32 kLanes>
struct WholeBlock {
  void* scratch;

  template <class F>
  DOPPIO_DEVICE void For(int32 count, F f) const {
    for (int32 i = threadIdx.x; i < count; i += kThreads) f(i);
    __syncthreads();
  }

  template <class F>
  DOPPIO_DEVICE void Once(F f) const {
    __syncthreads();  // Others may still be reading what it writes.
    if (threadIdx.x == 0) f();
    __syncthreads();
  }

  template <class T, class F>
  DOPPIO_DEVICE void Fill(T* out, int32 count, F f) const {
    constexpr int kAtOnce = 4;
    for (int32 first = threadIdx.x; first < count; first += kAtOnce * kThreads) {
      T values[kAtOnce];
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k) {
        values[k] = f(first + k * kThreads < count ? first + k * kThreads : first);
      }
#pragma unroll
      for (int k = 0; k < kAtOnce; ++k) {
        if (first + k * kThreads < count) out[first + k * kThreads] = values[k];
      }
    }
    __syncthreads();
  }

  template <class F>
  DOPPIO_DEVICE auto Sum(int32 count, F f) const {
    return Reduce<ops::Sum<decltype(f(0))>>(count, f);
  }

  template <class F>
  DOPPIO_DEVICE auto Max(int32 count, F f) const {
    return Reduce<ops::Max<decltype(f(0))>>(count, f);
  }

  template <class F>
  DOPPIO_DEVICE void Share(int32 count, F f) const {
    for (int32 i = threadIdx.x / kLanes; i < count; i += kThreads / kLanes) {
      f(Squad<kLanes>{}, i);
    }
    __syncthreads();
  }

 private:
  template <class Reducer, class F>
  static DOPPIO_DEVICE auto Reduce(int32 count, F f) {
    static_assert(kThreads > kWarp, "only then does ReduceTeam wait for the team");
    auto total = Reducer::Identity();
#pragma unroll 4
    for (int32 i = threadIdx.x; i < count; i += kThreads) total = Reducer::Merge(total, f(i));
    return ReduceTeam<Reducer, /*kMaxWarps=*/32>(total);
  }
};

/// Unless kSpilled, the scratch is in shared memory.
template <class Op, bool kSpilled>
__global__ void __launch_bounds__(Op::kThreads)
    TeamsKernel(const gpu::Turn turn, const Op op, char* spill, const size_t bytes) {
  extern __shared__ float4 team_scratch[];
  turn.Await();
  void* scratch = team_scratch;
  if constexpr (kSpilled) scratch = spill + blockIdx.x * bytes;
  op(WholeBlock<Op::kThreads, kSquadThreads<Op>>{scratch}, blockIdx.x);
}

template <class Op>
void Execute(TeamsEngine /*engine*/, const Op& op, Shape work) {
  size_t bytes = 0;
  if constexpr (NeedsScratch<Op>) {
    static const size_t kAllowed = gpu::AllowAllSharedMemory(TeamsKernel<Op, false>);
    bytes = RoundUp(op.ScratchBytes(), sizeof(float4));
    if (bytes > kAllowed) {
      const Buffer spill(work.rows * bytes, Device{});
      return gpu::Launch(TeamsKernel<Op, true>, {work.rows, Op::kThreads}, op, spill.As<char>(),
                         bytes);
    }
    // A lone team with this much to do is much slower if other kernels share its multiprocessor.
    if (work.rows == 1 && bytes > 16384) bytes = kAllowed;
  }
  gpu::Launch(TeamsKernel<Op, false>, {work.rows, Op::kThreads, bytes}, op, nullptr, bytes);
}

}  // namespace doppio::detail::kernels::cuda
