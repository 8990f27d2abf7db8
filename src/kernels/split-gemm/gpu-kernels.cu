#include "kernels/split-gemm/close.cuh"
#include "kernels/split-gemm/launches.h"
#include "kernels/split-gemm/slabs.cuh"

namespace doppio::detail::kernels::split {
namespace {

/// One warpgroup fills the stages, and two multiply.
constexpr int kThreads = 3 * kWarpgroup;

/// What a multiplying warpgroup does.
template <int kWidth, class Close>
DOPPIO_DEVICE void MultiplyPieces(const Job& job, Ring<kWidth> ring, const Close& close) {
  for (uint32 index = blockIdx.x; index < job.pieces; index += gridDim.x) {
    const Piece piece = job.PieceAt(index);
    Array<float, kWidth / 2> sums = {};
    for (int32 step = piece.first_step; step < piece.end_step; ++step) {
      ring.AwaitFull();
      AddStep(ring, job.left.inner_is_col, job.inner - step * kStep, sums);
      __syncwarp();
      if (threadIdx.x % cuda::kWarp == 0) ring.Emptied().Arrive();
      ring.Advance();
    }
    const View<float>& view = job.result.view;
    float* data = job.result.Data(piece.product) + piece.part * view.shape.rows * view.stride;
    const Destination result(job.result, data, job.lower);
    const int32 left = piece.tile_row * kHeight, right = piece.tile_col * kWidth;
    job.swapped ? StoreSums<true>(sums, {right, left}, result, close)
                : StoreSums<false>(sums, {left, right}, result, close);
  }
}

/// A block for each multiprocessor, which goes from piece to piece.
template <int kWidth, class Close>
__global__ void __launch_bounds__(kThreads, 1)
    MultiplyKernel(const gpu::Dependency dependency, const __grid_constant__ CUtensorMap map,
                   const __grid_constant__ Job job, const Close close) {
  extern __shared__ char memory[];
  const Ring<kWidth> ring(memory);
  if (threadIdx.x == 0) {
    if (job.boxed) PrefetchTensorMap(&map);
    Ring<kWidth> each = ring;
    for (uint32 stage = 0; stage < each.kStages; ++stage, each.Advance()) {
      each.Filled().Start(job.boxed ? 1 : 1 + kWarpgroup);
      each.Emptied().Start(2 * kWarpgroup / cuda::kWarp);
    }
  }
  __syncthreads();
  if (__shfl_sync(cuda::kAllLanes, threadIdx.x / kWarpgroup, 0) == 0) {
    ShrinkRegistersTo<40>();
    dependency.Await();
    FillStages(job, &map, ring);
  } else {
    GrowRegistersTo<232>();
    dependency.Await();
    MultiplyPieces(job, ring, close);
  }
}

template <int kWidth, class Close>
void LaunchWithWidth(const CUtensorMap& map, const Job& job, int32 blocks, const Close& close) {
  [[maybe_unused]] static const size_t kAllowed =
      gpu::AllowAllSharedMemory(MultiplyKernel<kWidth, Close>);
  gpu::Launch(MultiplyKernel<kWidth, Close>,
              {blocks, kThreads, Ring<kWidth>::kBytes}, map, job,
              close);
}

}  // namespace

void MakeSlabs(const Factor& right, int32 count, int32 width, char* slabs) {
  const auto [outer, inner] = Sides(right.view.shape, !right.inner_is_col);
  const auto slab_cols = static_cast<uint32>(CeilDiv(outer, width));
  const auto steps = static_cast<uint32>(CeilDiv(inner, kStep));
  gpu::Launch(SlabKernel, {int64{count} * slab_cols * steps, dim3(kThreadsForRow * width)}, right,
              slab_cols, steps, slabs);
}

template <class Close>
void MultiplyTiles(const CUtensorMap& left, const Job& job, int32 width, int32 blocks,
                   const Close& close) {
  [&]<size_t... kEach>(std::index_sequence<kEach...>) {
    ((width == kWidths[kEach] ? LaunchWithWidth<kWidths[kEach]>(left, job, blocks, close) : void()),
     ...);
  }(std::make_index_sequence<kWidths.size()>{});
}

template <class Close>
void SumParts(const View<float>& parts, int32 count, const View<float>& result, bool lower,
              const Close& close) {
  gpu::Launch(SumPartsKernel<Close>,
              {CeilDiv(parts.shape.rows * parts.stride / 4, kSumThreads), kSumThreads}, parts, count,
              Destination({result}, result.data, lower), close);
}

template void MultiplyTiles(const CUtensorMap&, const Job&, int32, int32, const Blend&);
template void SumParts(const View<float>&, int32, const View<float>&, bool, const Blend&);

}  // namespace doppio::detail::kernels::split
