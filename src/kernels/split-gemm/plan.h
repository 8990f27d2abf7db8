/// How a split product is cut up, and whether it is worth it. This is plain host code.
///
/// The kernels compute L R', where each factor has a row for each of its *outer* indices and a
/// column for each inner one. R is split into halves beforehand, and stored as slabs. L may be too,
/// or else it is split as it is used, which spares a pass over it but slows each step.
#pragma once

#include <array>
#include <optional>

#include "doppio/kernels/view.h"

namespace doppio::detail::kernels::split {

/// A block computes a tile of kHeight rows of L by `width` rows of R, a step of the inner side at
/// a time.
inline constexpr int32 kHeight = 128;
inline constexpr std::array kWidths = {32, 64, 96, 128, 160};
inline constexpr int32 kMaxWidth = kWidths.back();
inline constexpr int32 kStep = 64;

/// A slab is one step of one tile's rows of a factor: a plane of high halves, one of low halves,
/// and a header.
DOPPIO_HD constexpr int32 PlaneBytes(int32 width) { return width * kStep * 2; }
DOPPIO_HD constexpr int32 SlabBytes(int32 width) { return 2 * PlaneBytes(width) + 128; }

/// Longer products are done a panel of the inner side at a time, so that the slabs fit in this.
inline constexpr int64 kMaxSlabBytes = int64{544} << 20;

/// `count` products of one size.
struct Problem {
  Shape result;
  int32 inner;
  int32 count = 1;
  bool lower = false;        ///< whether only the lower triangle is wanted
  bool a_is_aligned = true;  ///< so that the copy engine can read it
  bool b_is_aligned = true;
};

struct Plan {
  bool swapped;  ///< whether L is op(b)', so that the kernels compute the result's transpose
  int32 width;
  int32 parts;  ///< that the inner side is cut into, for the tiles of the last, incomplete round
  bool left_in_slabs = false;
};

/// The rows of L and of R.
DOPPIO_HD Shape Sides(Shape result, bool swapped) {
  return swapped ? Shape{result.cols, result.rows} : result;
}

/// The tiles of one product, down and across. A lower triangle of tiles is folded into a rectangle.
Shape Tiles(const Problem& problem, const Plan& plan);

/// How many tiles of all the products are cut into parts.
int32 CutTiles(const Problem& problem, const Plan& plan, int32 multiprocessors);

/// The bytes of all slabs of one step.
int64 StepBytes(const Problem& problem, const Plan& plan);

/// How many steps a panel has; 0 if even one would be too large, or a batch would need panels.
int32 PanelSteps(const Problem& problem, const Plan& plan, int32 multiprocessors);

/// The best plan, if any beats cuBLAS.
std::optional<Plan> Choose(const Problem& problem, int32 multiprocessors);

}  // namespace doppio::detail::kernels::split
