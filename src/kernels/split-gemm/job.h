/// What the kernels of a split product are told, and which block does which piece of it.
#pragma once

#include "doppio/kernels/operands.h"
#include "kernels/split-gemm/plan.h"

namespace doppio::detail::kernels::split {

/// A matrix, or one for each product of a batch.
struct Matrices {
  View<float> view;
  float* const* list = nullptr;  ///< on the device: where each begins, in place of view.data

  DOPPIO_HD float* Data(int32 product) const { return list == nullptr ? view.data : list[product]; }
  DOPPIO_HD bool IsAligned(const float* data) const {
    return reinterpret_cast<uintptr_t>(data) % 16 == 0 && view.stride % 4 == 0;
  }
};

struct Factor : Matrices {
  bool inner_is_col;
};

/// Shared memory holds rows of 128 bytes. Their 16-byte pieces are permuted as the copy engine and
/// the tensor cores expect, which spreads a column over the banks.
DOPPIO_HD uint32 Swizzled(uint32 row, uint32 byte) { return row * 128 + (byte ^ row % 8 * 16); }

/// The copy engine brings L's floats as they lie in memory, cut into boxes of 32 columns.
inline constexpr int32 kBoxCols = 32;

DOPPIO_HD Shape StageShape(bool inner_is_col) { return Sides({kHeight, kStep}, !inner_is_col); }

/// A factor's slabs lie by product, then by tile, then by step.
struct Slabs {
  char* data = nullptr;
  int32 width = 0;
  int32 tiles = 0;  ///< of each product
  int32 steps = 0;

  DOPPIO_HD int64 Count(int32 products) const { return int64{products} * tiles * steps; }
  DOPPIO_HD char* At(int32 product, int32 tile, int32 step) const {
    return data + ((int64{product} * tiles + tile) * steps + step) * SlabBytes(width);
  }
};

/// How a plain product closes its sums. A layer's has a LayerEnd instead.
struct Blend {
  float alpha;
  float beta;
};

/// A tile of one product, counted in tiles.
struct Tile {
  int32 product;
  int32 row;  ///< of L
  int32 col;  ///< of R
};

/// The steps of a tile that one block does.
struct Piece {
  Tile tile;
  int32 first_step;
  int32 end_step;
};

/// Blocks take the pieces in turn. The first pieces are whole tiles. The tiles that remain would
/// leave blocks idle, so each is cut into parts, whose sums wait in `partial_sums`.
struct Job {
  Slabs left;  ///< with no data if the copy engine brings floats
  Slabs right;
  Matrices result;
  float* partial_sums;
  Shape tiles;
  uint32 whole_tiles;
  uint32 cut_tiles;
  uint32 parts;
  int32 inner;
  bool inner_is_col;  ///< in L's floats
  bool swapped;
  bool lower;

  DOPPIO_HD uint32 Pieces() const { return whole_tiles + cut_tiles * parts; }

  DOPPIO_HD Piece PieceAt(uint32 index) const {
    Piece piece{{}, 0, right.steps};
    if (index >= whole_tiles) {
      const uint32 part = (index - whole_tiles) / cut_tiles;
      index -= part * cut_tiles;
      piece.first_step = static_cast<int32>(part * right.steps / parts);
      piece.end_step = static_cast<int32>((part + 1) * right.steps / parts);
    }
    piece.tile = TileAt(index);
    return piece;
  }

  /// Blocks that run together work on a band of few columns of tiles, so they share factors in L2.
  DOPPIO_HD Tile TileAt(uint32 index) const {
    constexpr uint32 kBand = 12;
    const uint32 rows = tiles.rows, cols = tiles.cols;
    const uint32 product = index / (rows * cols);
    index -= product * rows * cols;
    const uint32 first_col = index / (rows * kBand) * kBand;
    index -= first_col * rows;
    const uint32 band = Smaller(kBand, cols - first_col);
    const Tile tile{static_cast<int32>(product), static_cast<int32>(index / band),
                    static_cast<int32>(first_col + index % band)};
    return lower ? Unfolded(tile) : tile;
  }

  /// Each column of a folded triangle has its own tiles, below those of a column from the right
  /// half. With an even number of columns, that takes one more row.
  DOPPIO_HD Tile Unfolded(Tile tile) const {
    const int32 extra = tiles.rows - right.tiles;
    if (tile.row >= tile.col + extra) return {tile.product, tile.row - extra, tile.col};
    return {tile.product, right.tiles - 1 - tile.row, right.tiles - extra - tile.col};
  }
};

}  // namespace doppio::detail::kernels::split
