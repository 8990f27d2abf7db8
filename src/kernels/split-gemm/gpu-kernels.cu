#include "kernels/split-gemm/close.cuh"
#include "kernels/split-gemm/launches.h"
#include "kernels/split-gemm/slabs.cuh"

namespace doppio::detail::kernels::split {
namespace {

/// One thread of the first warpgroup fills the stages, and the other two warpgroups multiply.
constexpr int kThreads = 3 * kWarpgroup;

/// What a multiplying warpgroup does.
template <bool kLeftInSlabs, int kWidth, class Close>
DOPPIO_DEVICE void MultiplyPieces(const Job& job, Ring<kWidth> ring, int warpgroup, const Close& close) {
  Accumulator<kWidth, kLeftInSlabs> tile(warpgroup, job.inner_is_col);
  for (uint32 index = blockIdx.x; index < job.pieces; index += gridDim.x) {
    const Piece piece = job.PieceAt(index);
    tile.sums = {};
    for (int32 step = piece.first_step; step < piece.end_step; ++step) {
      ring.AwaitFull();
      tile.AddStep(ring, job.inner - step * kStep);
      __syncwarp();
      ring.Emptied().ArriveIf(threadIdx.x % cuda::kWarp == 0);
      ring.Advance();
    }
    const View<float>& view = job.result.view;
    float* data = job.result.Data(piece.product) + piece.part * view.shape.rows * view.stride;
    const Destination result(job.result, data, job.lower);
    const int32 left = piece.tile_row * kHeight, right = piece.tile_col * kWidth;
    job.swapped ? StoreSums<true>(tile.sums, {right, left}, result, close)
                : StoreSums<false>(tile.sums, {left, right}, result, close);
  }
}

/// A block for each multiprocessor, which goes from piece to piece.
template <int kWidth, bool kLeftInSlabs, class Close>
__global__ void __launch_bounds__(kThreads, 1)
    MultiplyKernel(const gpu::Dependency dependency, const __grid_constant__ CUtensorMap floats,
                   const __grid_constant__ Job job, const Close close) {
  extern __shared__ char memory[];
  const Ring<kWidth> ring(memory);
  if (threadIdx.x == 0) {
    if (!kLeftInSlabs) PrefetchTensorMap(&floats);
    ring.StartBarriers(2 * kWarpgroup / cuda::kWarp);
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
}

template <int kWidth, bool kLeftInSlabs, class Close>
void LaunchIfFitting(const CUtensorMap& floats, const Job& job, int32 blocks, const Close& close) {
  if (job.right.width != kWidth || (job.left.data != nullptr) != kLeftInSlabs) return;
  constexpr auto kKernel = MultiplyKernel<kWidth, kLeftInSlabs, Close>;
  [[maybe_unused]] static const size_t kAllowed = gpu::AllowAllSharedMemory(kKernel);
  gpu::Launch(kKernel, {blocks, kThreads, Ring<kWidth>::kBytes}, floats, job, close);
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
  [&]<size_t... kEach>(std::index_sequence<kEach...>) {
    (LaunchIfFitting<kWidths[kEach / 2], kEach % 2 == 1>(left, job, blocks, close), ...);
  }(std::make_index_sequence<2 * kWidths.size()>{});
}

template <class Close>
void SumParts(const View<float>& parts, int32 count, const View<float>& result, bool lower,
              const Close& close) {
  gpu::Launch(SumPartsKernel<Close>,
              {CeilDiv(parts.shape.rows * parts.stride / 4, kSumThreads), kSumThreads}, parts, count,
              Destination({result}, result.data, lower), close);
}

template void MultiplyTiles(const CUtensorMap&, const Job&, int32, const Blend&);
template void SumParts(const View<float>&, int32, const View<float>&, bool, const Blend&);

}  // namespace doppio::detail::kernels::split
