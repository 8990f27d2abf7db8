/// The ring of stages in a block's shared memory, and the warpgroup that fills it. A stage has one
/// step of a tile: floats of L, and a slab of R.
#pragma once

#include "kernels/split-gemm/hopper.cuh"
#include "kernels/split-gemm/job.h"

namespace doppio::detail::kernels::split {

DOPPIO_DEVICE uint32 LeftOffset(Shape stage, uint32 row, uint32 col) {
  return col / kBoxCols * stage.rows * 128 + Swizzled(row, col % kBoxCols * 4);
}

/// The present stage, and its two barriers.
template <int kWidth>
class Ring {
 public:
  static constexpr uint32 kAlignment = 1024;  ///< of whatever is swizzled
  static constexpr uint32 kStageBytes = kLeftBytes + 2 * PlaneBytes(kWidth);
  static constexpr uint32 kControlBytes = 32;  ///< a slab's header, and the barriers
  static constexpr uint32 kStages = (226 << 10) / (kStageBytes + kControlBytes);
  static constexpr uint32 kBytes = kAlignment + kStages * (kStageBytes + kControlBytes);

  DOPPIO_DEVICE explicit Ring(const void* memory)
      : base_((static_cast<uint32>(__cvta_generic_to_shared(memory)) + kAlignment - 1) &
              ~(kAlignment - 1)) {}

  DOPPIO_DEVICE uint32 Left() const { return base_ + stage_ * kStageBytes; }
  DOPPIO_DEVICE uint32 Slab() const { return Left() + kLeftBytes; }
  DOPPIO_DEVICE uint32 Header() const {
    return base_ + kStages * kStageBytes + stage_ * kControlBytes;
  }
  DOPPIO_DEVICE Barrier Filled() const { return {Header() + 16}; }
  DOPPIO_DEVICE Barrier Emptied() const { return {Header() + 24}; }

  DOPPIO_DEVICE void AwaitFull() const { Filled().Wait(parity_); }
  DOPPIO_DEVICE void AwaitEmpty() const { Emptied().Wait(parity_ ^ 1); }

  DOPPIO_DEVICE void Advance() {
    if (++stage_ < kStages) return;
    stage_ = 0;
    parity_ ^= 1;
  }

 private:
  uint32 base_;
  uint32 stage_ = 0;
  uint32 parity_ = 0;
};

/// For an L that the copy engine cannot read: the warpgroup copies it, N floats at a time.
template <int N>
DOPPIO_DEVICE void CopyLeft(const Factor& left, const float* data, Position corner, uint32 to) {
  const Shape stage = StageShape(left.inner_is_col);
  const int32 across = stage.cols / N;
  const int32 col = static_cast<int32>(threadIdx.x & (across - 1)) * N;
  const int32 down = left.inner_is_col ? kWarpgroup * N / kStep : kWarpgroup * N / kHeight;
  int32 row = static_cast<int32>(threadIdx.x) * down / kWarpgroup;
  const int32 valid = Larger(Smaller(left.view.shape.cols - corner.col - col, N), 0);
  const int32 rows = valid > 0 ? left.view.shape.rows - corner.row : 0;
  const float* from = data + (corner.row + row) * left.view.stride + corner.col + col;
#pragma unroll 4
  for (; row < stage.rows; row += down, from += down * left.view.stride) {
    CopyFloats<N>(to + LeftOffset(stage, row, col), row < rows ? from : data,
                  row < rows ? valid : 0);
  }
}

/// What a block's first warpgroup does.
template <int kWidth>
DOPPIO_DEVICE void FillStages(const Job& job, const CUtensorMap* map, Ring<kWidth> ring) {
  constexpr uint32 kPlanesBytes = 2 * PlaneBytes(kWidth);
  constexpr uint32 kHeaderBytes = 16;
  if (job.boxed && threadIdx.x != 0) return;
  const Shape stage = StageShape(job.left.inner_is_col);
  for (uint32 index = blockIdx.x; index < job.pieces; index += gridDim.x) {
    const Piece piece = job.PieceAt(index);
    const float* data = job.left.Data(piece.product);
    const char* slab =
        job.slabs + ((int64{piece.product} * job.slab_cols + piece.tile_col) * job.steps +
                     piece.first_step) *
                        SlabBytes(kWidth);
    for (int32 step = piece.first_step; step < piece.end_step; ++step) {
      const int32 outer = piece.tile_row * kHeight, inner = step * kStep;
      const Position corner = job.left.inner_is_col ? Position{outer, inner} : Position{inner, outer};
      ring.AwaitEmpty();
      if (threadIdx.x == 0) {
        ring.Filled().ArriveExpecting(kPlanesBytes + kHeaderBytes + (job.boxed ? kLeftBytes : 0));
        for (int32 col = 0; job.boxed && col < stage.cols; col += kBoxCols) {
          CopyBox(ring.Left() + LeftOffset(stage, 0, col), map, corner.row, corner.col + col,
                  ring.Filled());
        }
        CopyBulk(ring.Slab(), slab, kPlanesBytes, ring.Filled());
        CopyBulk(ring.Header(), slab + kPlanesBytes, kHeaderBytes, ring.Filled());
      }
      if (!job.boxed) {
        job.left.IsAligned(data) ? CopyLeft<4>(job.left, data, corner, ring.Left())
                                 : CopyLeft<1>(job.left, data, corner, ring.Left());
        ring.Filled().ArriveAfterCopies();
      }
      slab += SlabBytes(kWidth);
      ring.Advance();
    }
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
}

}  // namespace doppio::detail::kernels::split
