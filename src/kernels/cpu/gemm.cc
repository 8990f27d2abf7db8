// Products are cut into tiles by shape, and OpenBLAS computes each tile on one thread.

#include "doppio/kernels/gemm.h"

#include "doppio/kernels/cpu/serial-blas.h"
#include "doppio/kernels/cpu/tiling.h"
#include "doppio/runtime/threads.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// Halves the longer side of the tile while that pays. Each tile packs its factors anew, so the
/// more tiles there are already, the larger they stay.
Tiling CutProduct(Shape whole, int32 inner) {
  constexpr int64 kMinMultiplies = int64{1} << 20;
  constexpr int32 kKernelWidth = 16;
  Tiling tiles{whole, whole};
  while (true) {
    int32& side = tiles.tile.rows > tiles.tile.cols ? tiles.tile.rows : tiles.tile.cols;
    const int32 min_side = tiles.Count() < 16 ? 64 : 768;
    if (side < 2 * min_side || tiles.tile.Size() < 2 * kMinMultiplies / inner) return tiles;
    side = static_cast<int32>(RoundUp(CeilDiv(side, 2), kKernelWidth));
  }
}

CBLAS_TRANSPOSE Flag(bool transpose) { return transpose ? CblasTrans : CblasNoTrans; }

/// Where row r of op(a) starts.
template <class T>
const T* RowOf(const View<T>& a, bool transpose, int32 r) {
  return transpose ? a.data + r : a.Row(r);
}

template <class T>
void MultiplyTile(const Product<T>& product, const Tile& tile) {
  const auto& [alpha, a, transpose_a, b, transpose_b, beta, c, full_precision] = product;
  const SerialBlas serial;
  DOPPIO_CBLAS(gemm)
  (CblasRowMajor, Flag(transpose_a), Flag(transpose_b), tile.shape.rows, tile.shape.cols,
   product.Inner(), alpha, RowOf(a, transpose_a, tile.row), a.stride,
   RowOf(b, !transpose_b, tile.col), b.stride, beta, c.Row(tile.row) + tile.col, c.stride);
}

template <class T>
void MultiplyDiagonalTile(const Product<T>& product, const Tile& tile) {
  const auto& [alpha, a, transpose_a, b, transpose_b, beta, c, full_precision] = product;
  const SerialBlas serial;
  DOPPIO_CBLAS(syrk)
  (CblasRowMajor, CblasLower, Flag(transpose_a), tile.shape.rows, product.Inner(), alpha,
   RowOf(a, transpose_a, tile.row), a.stride, beta, c.Row(tile.row) + tile.col, c.stride);
}

}  // namespace

template <class T>
void Gemm(const Product<T>& product) {
  const Tiling tiles = CutProduct(product.c.shape, product.Inner());
  ParallelFor(tiles.Count(), [&](int64 index) { MultiplyTile(product, tiles[index]); });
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
    tile.row == tile.col ? MultiplyDiagonalTile(product, tile) : MultiplyTile(product, tile);
  });
}

DOPPIO_INSTANTIATE_PRODUCTS(float)
DOPPIO_INSTANTIATE_PRODUCTS(double)

std::string BlasCore() { return DOPPIO_BLAS(openblas_get_corename)(); }

std::string BlasConfig() { return DOPPIO_BLAS(openblas_get_config)(); }

}  // namespace doppio::detail::kernels::cpu
