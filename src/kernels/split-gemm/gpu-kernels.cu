#include <bit>
#include <utility>

#include "kernels/split-gemm/close.cuh"
#include "kernels/split-gemm/launches.h"
#include "kernels/split-gemm/slabs.cuh"
#include "kernels/split-gemm/step.cuh"

namespace doppio::detail::kernels::split {
namespace {

/// One thread of the first warpgroup fills the stages, and the other two warpgroups multiply.
constexpr int kThreads = kWarpgroup + kMultipliers;

/// What a multiplying warpgroup does.
template <bool kLeftInSlabs, int kWidth, class Close>
DOPPIO_DEVICE void MultiplyPieces(const Job& job, Ring<kWidth> ring, int warpgroup,
                                  const Close& close) {
  Accumulator<kWidth, kLeftInSlabs> tile(warpgroup, job.inner_is_col);
  for (uint32 index = blockIdx.x; index < job.Pieces(); index += gridDim.x) {
    const Piece piece = job.PieceAt(index);
    if (index < job.whole_tiles) PrefetchOld(close, job, piece.tile, threadIdx.x - kWarpgroup);
    tile.sums = {};
    for (int32 step = piece.first_step; step < piece.end_step; ++step) {
      ring.AwaitFull();
      tile.AddStep(ring, job.inner - step * kStep);
      ring.Emptied().Arrive();
      ring.Advance();
    }
    const Share share(job, piece.tile, threadIdx.x - kWarpgroup, 0);
    if (index < job.whole_tiles) {
      share.Store(tile.sums, close);
    } else {
      share.SetAside(tile.sums,
                     PartialSums(job, index - job.whole_tiles, threadIdx.x - kWarpgroup));
    }
    __syncwarp();
  }
}

/// A block for each multiprocessor, which goes from piece to piece.
template <int kWidth, bool kLeftInSlabs, class Close>
__global__ void __launch_bounds__(kThreads, 1)
    MultiplyKernel(const gpu::Dependency dependency, const __grid_constant__ CUtensorMap floats,
                   const __grid_constant__ Job job, const Close close) {
#if defined(__CUDA_ARCH__) && !defined(__CUDA_ARCH_FEAT_SM90_ALL)
  __trap();  // For a further target that -arch adds. A Hopper takes the code for sm_90a.
#else
  extern __shared__ char memory[];
  const Ring<kWidth> ring(memory);
  if (threadIdx.x == 0) {
    if (!kLeftInSlabs) PrefetchTensorMap(&floats);
    ring.StartBarriers(kMultipliers);
  }
  __syncthreads();
  const auto warpgroup = static_cast<int>(Uniform(threadIdx.x / kWarpgroup));
  if (warpgroup == 0) {
    ShrinkRegistersTo<24>();
    dependency.Await();
    if (threadIdx.x == 0) FillStages<kLeftInSlabs>(job, &floats, ring);
  } else {
    GrowRegistersTo<240>();
    dependency.Await();
    MultiplyPieces<kLeftInSlabs>(job, ring, warpgroup - 1, close);
  }
#endif
}

template <int kWidth, bool kLeftInSlabs, class Close>
void LaunchIfFitting(const CUtensorMap& floats, const Job& job, int32 blocks, const Close& close) {
  if (job.right.width != kWidth || (job.left.data != nullptr) != kLeftInSlabs) return;
  constexpr auto kKernel = MultiplyKernel<kWidth, kLeftInSlabs, Close>;
  [[maybe_unused]] static const size_t kAllowed = gpu::AllowAllSharedMemory(kKernel);
  gpu::Launch(kKernel, {blocks, kThreads, Ring<kWidth>::kBytes}, floats, job, close);
}

template <class Close, size_t... kEach>
void LaunchFitting(std::index_sequence<kEach...> /*kernels*/, const CUtensorMap& floats,
                   const Job& job, int32 blocks, const Close& close) {
  (LaunchIfFitting<kWidths[kEach / 2], kEach % 2 == 1>(floats, job, blocks, close), ...);
}

}  // namespace

void MakeSlabs(const Factor& left, const Factor& right, const Job& job, int32 products) {
  const int64 right_count = job.right.Count(products);
  gpu::Launch(SlabKernel,
              {job.left.Count(products) + right_count,
               dim3(kThreadsForRow * Larger(job.left.width, job.right.width))},
              Array<SlabSource, 2>{{{left, job.left}, {right, job.right}}},
              static_cast<uint32>(right_count));
}

template <class Close>
void MultiplyTiles(const CUtensorMap& left, const Job& job, int32 blocks, const Close& close) {
  LaunchFitting(std::make_index_sequence<2 * kWidths.size()>{}, left, job, blocks, close);
}

template <class Close>
void SumParts(const Job& job, const Close& close) {
  const uint32 lanes =
      Smaller(std::bit_ceil(static_cast<uint32>(CeilDiv(job.parts, kPartsAtOnce))), 8U);
  const int64 threads = int64{job.cut_tiles} * job.right.width / kGroupRows * kMultipliers * lanes;
  gpu::Launch(SumPartsKernel<Close>, {threads / kSumThreads, dim3(lanes, kSumThreads / lanes)}, job,
              close);
}

template void MultiplyTiles(const CUtensorMap&, const Job&, int32, const Blend&);
template void SumParts(const Job&, const Blend&);
template void MultiplyTiles(const CUtensorMap&, const Job&, int32, const LayerEnd&);
template void SumParts(const Job&, const LayerEnd&);

}  // namespace doppio::detail::kernels::split
