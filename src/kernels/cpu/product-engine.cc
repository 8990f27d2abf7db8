// Compiled once for each instruction set, with DOPPIO_TARGET_ISA naming it.
//
// The method is that of Goto and van de Geijn (2008). A block of op(B) is copied into panels a few
// vectors wide, and stays in L2. A strip of six rows of op(A) stays in L1 while it passes over the
// panels, and a strip times a panel is summed in registers.

#include "kernels/cpu/product-engine.h"

#include <cstring>

#include "doppio/kernels/cpu/readers.h"
#include "kernels/cpu/transpose.h"

namespace doppio::detail::kernels::cpu {
namespace {

constexpr int32 kStripRows = 6;
constexpr int32 kPanelVectors = kVectorBytes == 64 ? 4 : 2;      // AVX-512 has twice the registers.
constexpr int32 kMaxDepth = 256;                                 // of a block, along the inner side
constexpr int32 kBlockBytes = kVectorBytes == 64 ? 2048 : 1024;  // in a row of a block of op(B)
constexpr int32 kBlockRows = 8 * kStripRows;                     // of op(A)

static_assert(size_t{kMaxDepth} * (kBlockBytes + kBlockRows * sizeof(double)) <=
              kProductScratchBytes);
static_assert(kSmallSide *
                  (Larger<size_t>(kPanelVectors * kVectorBytes, kSmallSide * sizeof(double)) +
                   kBlockRows * sizeof(double)) <=
              kSmallScratchBytes);

template <class T>
class TileProduct {
 public:
  TileProduct(const Product<T>& product, Part part, T* scratch)
      : p_(product), part_(part), panels_(scratch) {}

  void Run(const Tile& tile) {
    // As in BLAS, the factors are not read if alpha is 0.
    const int32 inner = p_.alpha == 0 ? 0 : p_.Inner();
    if (inner == 0 || (p_.beta != 0 && p_.beta != 1)) ScaleResult(tile);
    if (inner == 0) return;
    const int32 depth = EvenPart(inner, kMaxDepth);
    const auto width =
        static_cast<int32>(RoundUp(EvenPart(tile.shape.cols, kBlockCols), kPanelCols));
    strips_ = panels_ + depth * width;
    for (int64 c = 0; c < tile.shape.cols; c += width) {
      col_ = tile.col + c;
      cols_ = static_cast<int32>(Smaller<int64>(width, tile.shape.cols - c));
      for (first_ = 0; first_ < inner; first_ += depth) {
        depth_ = static_cast<int32>(Smaller<int64>(depth, inner - first_));
        adds_ = first_ > 0 || p_.beta != 0;
        p_.transpose_b ? PackTransposedPanels() : PackPanels();
        for (int64 r = 0; r < tile.shape.rows; r += kBlockRows) {
          MultiplyRows(tile.row + r,
                       static_cast<int32>(Smaller<int64>(kBlockRows, tile.shape.rows - r)));
        }
      }
    }
  }

 private:
  using Vector [[gnu::vector_size(kVectorBytes)]] = T;
  static constexpr int32 kLanes = kVectorBytes / sizeof(T);
  static constexpr int32 kPanelCols = kPanelVectors * kLanes;
  static constexpr int32 kBlockCols = kBlockBytes / sizeof(T);

  /// Element k of row i is rows[i][k * step].
  struct Strip {
    const T* rows[kStripRows];
    int64 step;
  };

  /// The size of the fewest equal parts of `whole` that are at most `most`.
  static int32 EvenPart(int32 whole, int32 most) {
    return whole <= most ? whole : static_cast<int32>(CeilDiv(whole, CeilDiv(whole, most)));
  }

  /// How many of `cols` columns from `col` on are written in the row.
  int32 Written(int64 row, int64 col, int32 cols) const {
    if (part_ == Part::kAll) return cols;
    return static_cast<int32>(Larger<int64>(Smaller<int64>(cols, row + 1 - col), 0));
  }

  void ScaleResult(const Tile& tile) const {
    const T beta = p_.beta;
    for (int32 r = tile.row; r < tile.row + tile.shape.rows; ++r) {
      T* row = p_.c.Row(r) + tile.col;
      const int32 cols = Written(r, tile.col, tile.shape.cols);
      for (int32 c = 0; c < cols; ++c) row[c] = beta == 0 ? 0 : beta * row[c];
    }
  }

  /// The panel that starts at column c of the block. Its rows are kPanelCols apart.
  T* Panel(int32 c) const { return panels_ + c * depth_; }

  /// The columns past the block's last are never stored, but subnormals in them would be slow.
  void ClearLastVector() const {
    const int32 c = cols_ / kLanes * kLanes;
    if (c == cols_) return;
    T* to = Panel(c / kPanelCols * kPanelCols) + c % kPanelCols;
    for (int32 k = 0; k < depth_; ++k) std::memset(to + k * kPanelCols, 0, kVectorBytes);
  }

  void PackPanels() const {
    ClearLastVector();
    const int32 whole = cols_ / kPanelCols * kPanelCols;
    for (int32 k = 0; k < depth_; ++k) {
      const T* from = p_.b.Row(first_ + k) + col_;
      for (int32 c = 0; c < whole; c += kPanelCols) {
        Prefetch(from + 4 * p_.b.stride + c, kPanelCols);
        DOPPIO_UNROLL
        for (int32 j = 0; j < kPanelCols; j += kLanes) {
          Store(Load(from + c + j), Panel(c) + k * kPanelCols + j);
        }
      }
      T* rest = Panel(whole) + k * kPanelCols;
      for (int32 c = whole; c < cols_; ++c) rest[c - whole] = from[c];
    }
  }

  void PackTransposedPanels() const {
    ClearLastVector();
    for (int32 c = 0; c < cols_; c += kLanes) {
      const T* from = p_.b.Row(col_ + c) + first_;
      T* to = Panel(c / kPanelCols * kPanelCols) + c % kPanelCols;
      const int32 cols = Smaller(kLanes, cols_ - c);
      int32 k = 0;
      for (; cols == kLanes && k + kLanes <= depth_; k += kLanes) {
        Square<T>::Transpose(from + k, p_.b.stride, to + k * kPanelCols, kPanelCols);
      }
      for (int32 j = 0; j < cols; ++j) {
        for (int32 i = k; i < depth_; ++i) to[i * kPanelCols + j] = from[j * p_.b.stride + i];
      }
    }
  }

  /// That of op(A)'s element.
  const T* AddressInA(int64 r, int64 k) const {
    return p_.transpose_a ? p_.a.Row(k) + r : p_.a.Row(r) + k;
  }

  /// The rows of A's transpose are strided, so each strip is copied, with k as its slow index.
  void PackStrips(int64 row, int32 rows) const {
    const int32 whole = rows / kStripRows * kStripRows;
    for (int32 k = 0; k < depth_; ++k) {
      const T* from = p_.a.Row(first_ + k) + row;
      Prefetch(from + kBlockRows, kBlockRows);  // For the next call.
      T* to = strips_ + k * kStripRows;
      for (int32 r = 0; r < whole; r += kStripRows) {
        std::memcpy(to + r * depth_, from + r, kStripRows * sizeof(T));
      }
      for (int32 r = whole; r < rows; ++r) to[whole * depth_ + r - whole] = from[r];
    }
  }

  void MultiplyRows(int64 row, int32 rows) const {
    // Fewer columns would not repay the copy.
    const bool packs = p_.transpose_a && cols_ > 2 * kPanelCols;
    if (packs) PackStrips(row, rows);
    const int64 step = packs ? kStripRows : p_.transpose_a ? p_.a.stride : 1;
    for (int32 r = 0; r < rows; r += kStripRows) {
      const int32 height = Smaller(kStripRows, rows - r);
      Strip strip{{}, step};
      for (int32 i = 0; i < kStripRows; ++i) {
        const int32 own = Smaller(i, height - 1);  // A short strip repeats its last row.
        strip.rows[i] = packs ? strips_ + r * depth_ + own : AddressInA(row + r + own, first_);
      }
      const int32 cols = Written(row + r + height - 1, col_, cols_);
      for (int32 c = 0; c < cols; c += kPanelCols) {
        if (!p_.transpose_a && c < kStripRows * kPanelCols) {  // A row of the next strip.
          Prefetch(AddressInA(row + r + kStripRows + c / kPanelCols, first_), depth_);
        }
        MultiplyPanel<kPanelVectors>(strip, row + r, c, {height, Smaller(kPanelCols, cols - c)});
      }
    }
  }

  template <int32 kVectors>
  void MultiplyPanel(const Strip& strip, int64 row, int32 c, Shape shape) const {
    if constexpr (kVectors > 1) {
      if (shape.cols <= (kVectors - 1) * kLanes) {
        return MultiplyPanel<kVectors - 1>(strip, row, c, shape);
      }
    }
    constexpr int32 kCols = kVectors * kLanes;
    T* out = p_.c.Row(row) + col_ + c;
    if (shape.rows == kStripRows && Written(row, col_ + c, shape.cols) == kCols) {
      return Accumulate<kVectors>(strip, Panel(c), out, p_.c.stride);
    }
    // An edge of the result goes through the same arithmetic, on a copy.
    T edge[kStripRows][kCols] = {};
    const auto bytes = [&](int32 i) { return sizeof(T) * Written(row + i, col_ + c, shape.cols); };
    for (int32 i = 0; adds_ && i < shape.rows; ++i) {
      std::memcpy(edge[i], out + i * p_.c.stride, bytes(i));
    }
    Accumulate<kVectors>(strip, Panel(c), edge[0], kCols);
    for (int32 i = 0; i < shape.rows; ++i) std::memcpy(out + i * p_.c.stride, edge[i], bytes(i));
  }

  /// Writes or adds alpha times the product of a strip and a panel.
  template <int32 kVectors>
  [[gnu::noinline]] void Accumulate(const Strip& strip, const T* panel, T* out,
                                    int64 stride) const {
    Vector sums[kStripRows][kVectors];
    DOPPIO_UNROLL
    for (int32 i = 0; i < kStripRows; ++i) {
      DOPPIO_UNROLL
      for (int32 j = 0; j < kVectors; ++j) {
        sums[i][j] = Vector{};
        __builtin_prefetch(out + i * stride + (j + 1) * kLanes - 1, /*rw=*/1);
      }
    }
    const T* const end = panel + depth_ * kPanelCols;
#pragma GCC unroll 4
    for (int64 k = 0; panel != end; k += strip.step, panel += kPanelCols) {
      Vector b[kVectors];
      DOPPIO_UNROLL
      for (int32 j = 0; j < kVectors; ++j) b[j] = Load(panel + j * kLanes);
      DOPPIO_UNROLL
      for (int32 i = 0; i < kStripRows; ++i) {
        const T a = strip.rows[i][k];
        DOPPIO_UNROLL
        for (int32 j = 0; j < kVectors; ++j) sums[i][j] += a * b[j];
      }
    }
    const T alpha = p_.alpha;
    // With a branch here, the compiler fuses the multiplication and the addition for some widths
    // only, and the bits would depend on the tiles.
    static constexpr T kZeros[kPanelCols] = {};
    const T* old = adds_ ? out : kZeros;
    const int64 old_stride = adds_ ? stride : 0;
    DOPPIO_UNROLL
    for (int32 i = 0; i < kStripRows; ++i) {
      DOPPIO_UNROLL
      for (int32 j = 0; j < kVectors; ++j) {
        Store(Load(old + i * old_stride + j * kLanes) + alpha * sums[i][j],
              out + i * stride + j * kLanes);
      }
    }
  }

  /// Into L2.
  static DOPPIO_HD void Prefetch(const T* first, int32 count) {
    for (int32 i = 0; i < count; i += kCacheLine / sizeof(T)) __builtin_prefetch(first + i, 0, 2);
  }

  static DOPPIO_HD Vector Load(const T* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof(vector));
    return vector;
  }
  static DOPPIO_HD void Store(Vector vector, T* to) { std::memcpy(to, &vector, sizeof(vector)); }

  const Product<T>& p_;
  Part part_;
  T* panels_;
  T* strips_ = nullptr;
  // The block of op(B) that is in the panels.
  int64 first_ = 0;
  int32 depth_ = 0;
  int64 col_ = 0;
  int32 cols_ = 0;
  bool adds_ = false;  ///< whether the result holds something to add to
};

template <class T>
void Execute(ProductEngine /*engine*/, const Product<T>& product, Tile tile, Part part,
             T* scratch) {
  TileProduct<T>(product, part, scratch).Run(tile);
}

}  // namespace

template <Isa kIsa, class Engine, class... Args>
void RunWith(Engine engine, Args... args) {
  Execute(engine, args...);
}

template void RunWith<Isa::DOPPIO_TARGET_ISA>(ProductEngine, Product<float>, Tile, Part, float*);
template void RunWith<Isa::DOPPIO_TARGET_ISA>(ProductEngine, Product<double>, Tile, Part, double*);

}  // namespace doppio::detail::kernels::cpu
