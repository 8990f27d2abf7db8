#include "kernels/cuda/product-plan.h"

namespace doppio::detail::kernels::cuda {

int64 ProductTiles(Shape result) {
  return CeilDiv(result.rows, kProductTile) * CeilDiv(result.cols, kProductTile);
}

bool IsSmallProduct(Shape result, int32 inner, int32 element_size) {
  // On a Hopper GPU a step of 128 tiles takes about a microsecond in float, and two in double.
  // The bounds are divided by the steps, because steps times tiles may overflow.
  const int64 steps = Larger<int64>(CeilDiv(inner, kProductStep), 1);
  const int64 rounds = CeilDiv(ProductTiles(result), 128);
  if (element_size != sizeof(float)) return rounds <= 7 / steps;
  if (ProductPart(result, inner) < inner) return ProductTiles(result) <= 512 / steps;
  return rounds <= 6 / (steps + 1);
}

int32 ProductPart(Shape result, int32 inner) {
  constexpr int64 kEnoughBlocks = 384;
  const int64 tiles = ProductTiles(result);
  const int64 steps = CeilDiv(inner, kProductStep);
  if (tiles > 64 || steps < 6 || tiles * steps > 8192 ||
      inner / 4 < Larger(result.rows, result.cols)) {
    return inner;
  }
  return static_cast<int32>(Larger<int64>(CeilDiv(tiles * steps, kEnoughBlocks), 2) * kProductStep);
}

}  // namespace doppio::detail::kernels::cuda
