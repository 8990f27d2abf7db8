// Products are cut into tiles for the threads.

#include "kernels/gemm.h"

#include "doppio/runtime/memory.h"
#include "doppio/runtime/threads.h"
#include "kernels/cpu/product-engine.h"

namespace doppio::detail::kernels::cpu {
namespace {

constexpr int32 kMinTileSide = 64;

/// Halves the longer side of the tile until the threads have equal shares, while that pays. Each
/// tile packs its factors anew, so the more tiles there are already, the larger they stay.
Tiling CutProduct(Shape whole, int32 inner) {
  constexpr int64 kMinMultiplies = int64{1} << 20;
  constexpr int32 kKernelWidth = 16;
  Tiling tiles{whole, whole};
  const int32 threads = NumThreads();
  while (tiles.Count() % threads != 0) {
    int32& side = tiles.tile.rows > tiles.tile.cols ? tiles.tile.rows : tiles.tile.cols;
    const int32 min_side = tiles.Count() < 16 ? kMinTileSide : 768;
    if (side < 2 * min_side || tiles.tile.Size() < 2 * kMinMultiplies / inner) return tiles;
    side = static_cast<int32>(RoundUp(CeilDiv(side, 2), kKernelWidth));
  }
  return tiles;
}

template <class T>
void MultiplyTile(const Product<T>& product, const Tile& tile, Part part) {
  if (product.Inner() <= kSmallSide && tile.shape.cols <= kSmallSide) {
    alignas(64) T scratch[kSmallScratchBytes / sizeof(T)];
    return Run(ProductEngine{}, product, tile, part, &scratch[0]);
  }
  const Buffer scratch(kProductScratchBytes, Host{});
  Run(ProductEngine{}, product, tile, part, scratch.As<T>());
}

}  // namespace

template <class T>
void Gemm(const Product<T>& product) {
  const Shape whole = product.c.shape;
  if (Larger(whole.rows, whole.cols) < 2 * kMinTileSide) {
    return MultiplyTile(product, {0, 0, whole}, Part::kAll);
  }
  const Tiling tiles = CutProduct(whole, product.Inner());
  ParallelFor(tiles.Count(), [&](int64 index) { MultiplyTile(product, tiles[index], Part::kAll); });
}

template <class T>
void GemmEach(std::span<const Product<T>> products) {
  if (std::ssize(products) >= NumThreads()) {
    return ParallelFor(std::ssize(products), [&](int64 index) { Gemm(products[index]); });
  }
  for (const Product<T>& product : products) Gemm(product);
}

template <class T>
void Syrk(const Product<T>& product) {
  const int32 side = product.c.shape.rows < 4096 ? 256 : 1024;
  const Tiling tiles{product.c.shape, {side, side}};
  ParallelFor(TriangleSize(tiles.Down()), [&](int64 index) {
    int64 down = 0;
    while (TriangleSize(down + 1) <= index) ++down;
    const Tile tile = tiles[down * tiles.Across() + index - TriangleSize(down)];
    MultiplyTile(product, tile, Part::kLowerTriangle);
  });
}

DOPPIO_INSTANTIATE_PRODUCTS(float)
DOPPIO_INSTANTIATE_PRODUCTS(double)

}  // namespace doppio::detail::kernels::cpu
