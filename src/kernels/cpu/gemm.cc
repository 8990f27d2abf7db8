// Products are cut into tiles by shape, and OpenBLAS computes each tile on one thread.

#include "doppio/kernels/gemm.h"

#include <cblas.h>
#include <omp.h>

#include <type_traits>

#include "doppio/kernels/cpu/tiling.h"
#include "doppio/runtime/threads.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// While it lives, OpenBLAS stays on the calling thread. Its own threads would make results depend
/// on their number, and fight OpenMP's for the cores.
class SerialBlas {
 public:
  SerialBlas() {
    [[maybe_unused]] static const bool kOnce = [] {
      if (openblas_get_parallel() == OPENBLAS_THREAD) openblas_set_num_threads(1);
      return true;
    }();
    omp_set_num_threads(1);  // What an OpenMP build of it goes by.
  }
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas() { omp_set_num_threads(threads_); }

 private:
  int threads_ = omp_get_max_threads();
};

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

template <class T>
void MultiplyTile(const Product<T>& product, const Tile& tile) {
  const auto multiply = [&](auto gemm) {
    const SerialBlas serial;
    gemm(CblasRowMajor, product.transpose_a ? CblasTrans : CblasNoTrans,
         product.transpose_b ? CblasTrans : CblasNoTrans, tile.shape.rows, tile.shape.cols,
         product.Inner(), product.alpha,
         product.transpose_a ? product.a.data + tile.row : product.a.Row(tile.row),
         product.a.stride,
         product.transpose_b ? product.b.Row(tile.col) : product.b.data + tile.col,
         product.b.stride, product.beta, product.c.Row(tile.row) + tile.col, product.c.stride);
  };
  if constexpr (std::is_same_v<T, float>) {
    multiply(cblas_sgemm);
  } else {
    multiply(cblas_dgemm);
  }
}

}  // namespace

template <class T>
void Gemm(const Product<T>& product) {
  const Tiling tiles = CutProduct(product.c.shape, product.Inner());
  ParallelFor(tiles.Count(), [&](int64 index) { MultiplyTile(product, tiles[index]); });
}

template void Gemm(const Product<float>&);
template void Gemm(const Product<double>&);

std::string BlasCore() { return openblas_get_corename(); }

std::string BlasConfig() { return openblas_get_config(); }

}  // namespace doppio::detail::kernels::cpu
