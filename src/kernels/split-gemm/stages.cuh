/// The ring of stages in a block's shared memory, and the thread that fills it. A stage has one
/// step of a tile: a slab or floats of L, and a slab of R.
#pragma once

#include "kernels/split-gemm/halves.cuh"
#include "kernels/split-gemm/hopper.cuh"
#include "kernels/split-gemm/job.h"

namespace doppio::detail::kernels::split {

/// Floats take as much as their halves.
inline constexpr uint32 kLeftBytes = 2 * PlaneBytes(kHeight);

/// Of one of L's floats within a stage.
DOPPIO_DEVICE uint32 FloatOffset(Shape stage, uint32 row, uint32 col) {
  return col / kBoxCols * stage.rows * 128 + Swizzled(row, col % kBoxCols * 4);
}

/// Goes round the stages. Each has a barrier that says it is full, and one that says it is empty.
template <int kWidth>
class Ring {
 public:
  static constexpr uint32 kAlignment = 1024;  ///< of whatever is swizzled
  static constexpr uint32 kStageBytes = kLeftBytes + 2 * PlaneBytes(kWidth);
  static constexpr uint32 kControlBytes = 64;  ///< for the slabs' headers and the barriers
  static constexpr uint32 kStages = (224 << 10) / kStageBytes;
  static constexpr uint32 kBytes = kAlignment + kStages * (kStageBytes + kControlBytes);

  DOPPIO_DEVICE explicit Ring(const void* memory) {
    const auto start = static_cast<uint32>(__cvta_generic_to_shared(memory));
    base_ = Uniform((start + kAlignment - 1) & ~(kAlignment - 1));
  }

  /// One thread calls it.
  DOPPIO_DEVICE void StartBarriers(int readers) const {
    Ring each = *this;
    for (uint32 stage = 0; stage < kStages; ++stage, each.Advance()) {
      each.Filled().Start(1);
      each.Emptied().Start(readers);
    }
    FenceSharedMemory();
  }

  DOPPIO_DEVICE uint32 Left() const { return base_ + stage_ * kStageBytes; }
  DOPPIO_DEVICE uint32 Right() const { return Left() + kLeftBytes; }
  DOPPIO_DEVICE uint32 LeftHeader() const {
    return base_ + kStages * kStageBytes + stage_ * kControlBytes;
  }
  DOPPIO_DEVICE uint32 RightHeader() const { return LeftHeader() + 16; }
  DOPPIO_DEVICE Barrier Filled() const { return {LeftHeader() + 32}; }
  DOPPIO_DEVICE Barrier Emptied() const { return {LeftHeader() + 40}; }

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

DOPPIO_DEVICE void CopySlab(const char* slab, int32 width, uint32 planes, uint32 header,
                            Barrier done) {
  CopyBulk(header, slab + 2 * PlaneBytes(width), sizeof(SlabHeader), done);
  CopyBulk(planes, slab, 2 * PlaneBytes(width), done);
}

template <bool kLeftInSlabs, int kWidth>
DOPPIO_DEVICE void FillStages(const Job& job, const CUtensorMap* floats, Ring<kWidth> ring) {
  for (uint32 index = blockIdx.x; index < job.Pieces(); index += gridDim.x) {
    const Piece piece = job.PieceAt(index);
    for (int32 step = piece.first_step; step < piece.end_step; ++step) {
      ring.AwaitEmpty();
      ring.Filled().ArriveExpecting(ring.kStageBytes + (kLeftInSlabs ? 2 : 1) * sizeof(SlabHeader));
      if constexpr (kLeftInSlabs) {
        CopySlab(job.left.At(piece.tile.product, piece.tile.row, step), kHeight, ring.Left(),
                 ring.LeftHeader(), ring.Filled());
      } else {
        const Shape stage = StageShape(job.inner_is_col);
        const auto [top, left] = Sides({piece.tile.row * kHeight, step * kStep}, !job.inner_is_col);
        for (int32 col = 0; col < stage.cols; col += kBoxCols) {
          CopyBox(ring.Left() + FloatOffset(stage, 0, col), floats, top, left + col, ring.Filled());
        }
      }
      CopySlab(job.right.At(piece.tile.product, piece.tile.col, step), kWidth, ring.Right(),
               ring.RightHeader(), ring.Filled());
      ring.Advance();
    }
  }
}

}  // namespace doppio::detail::kernels::split
