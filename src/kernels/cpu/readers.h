/// How the CPU engines read operands. Reader::Read(r, c, n) gives something that an inner loop can
/// index from 0 to n - 1 with plain vector loads: the operand's own memory, or a small buffer.
///
/// This and the engines are compiled once for each instruction set. The unnamed namespace keeps
/// the linker from merging the copies.
#pragma once

#include "doppio/kernels/cpu/tiling.h"
#include "doppio/kernels/operands.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// Out of line, or GCC jams two calls into one loop and then fails to vectorise it.
template <class T>
[[gnu::noinline]] void AddTerm(T* sums, T weight, const T* values, int32 n) {
#pragma omp simd
  for (int32 j = 0; j < n; ++j) sums[j] += weight * values[j];
}

template <class Operand>
class Reader {
 public:
  using Value = typename Operand::Value;
  explicit Reader(const Operand& operand) : operand_(operand) {}

  const Value* Read(int32 r, int32 c, int32 n) {
    const Operand operand = operand_;  // A copy, which the stores cannot change.
    if constexpr (SumOfRows<Operand>) {
      for (int32 j = 0; j < n; ++j) buffer_[j] = 0;
      operand.ForEachTerm(
          r, [&](Value weight, const Value* row) { AddTerm(buffer_, weight, row + c, n); });
    } else if constexpr (requires { &Operand::Fill; }) {
      operand.Fill(r, c, n, buffer_);
    } else {
#pragma omp simd
      for (int32 j = 0; j < n; ++j) buffer_[j] = operand.At(r, c + j);
    }
    return buffer_;
  }

 private:
  Operand operand_;
  alignas(64) Value buffer_[kPieceCols];
};

template <RowOperand Operand>
class Reader<Operand> {
 public:
  using Value = typename Operand::Value;
  explicit Reader(const Operand& operand) : operand_(operand) {}

  const Value* Read(int32 r, int32 c, int32 /*n*/) const {
    const Value* row = operand_.Row(r);
    if constexpr (Operand::kMayLackRows) {
      alignas(64) static const Value kZeros[kPieceCols] = {};
      if (row == nullptr) return kZeros;
    }
    return row + c;
  }

 private:
  Operand operand_;
};

template <class T>
class Reader<PerRow<T>> {
 public:
  struct Repeated {
    T value;
    T operator[](int32 /*j*/) const { return value; }
  };
  explicit Reader(const PerRow<T>& operand) : operand_(operand) {}

  Repeated Read(int32 r, int32 c, int32 /*n*/) const { return {operand_.At(r, c)}; }

 private:
  PerRow<T> operand_;
};

template <>
class Reader<Positions> {
 public:
  struct Counting {
    Position first;
    Position operator[](int32 j) const { return {first.row, first.col + j}; }
  };
  explicit Reader(const Positions& /*operand*/) {}

  static Counting Read(int32 r, int32 c, int32 /*n*/) { return {{r, c}}; }
};

template <class T>
class Reader<PerGroup<T>> {
 public:
  explicit Reader(const PerGroup<T>& operand) : operand_(operand) {}

  const T* Read(int32 r, int32 c, int32 n) {
    const int32 size = operand_.group.Divisor();
    const Divider::Result first = operand_.group.Divide(c);
    const T* values = operand_.narrow.Row(r) + first.quotient;
    if (size <= kRun) return Spread<kRun>(values, size, first.remainder + n) + first.remainder;
    if (size <= 2 * kRun)
      return Spread<2 * kRun>(values, size, first.remainder + n) + first.remainder;
    int32 j = 0;
    for (int64 end = size - first.remainder; j < n; end += size) {
      const T value = *values++;
      for (const int64 stop = Smaller<int64>(end, n); j < stop; ++j) buffer_[j] = value;
    }
    return buffer_;
  }

 private:
  static constexpr int32 kRun = 8;

  /// Writes each value with whole vector stores; the next group overwrites the excess.
  template <int32 kLength>
  const T* Spread(const T* values, int32 size, int32 n) {
    for (T* group = buffer_; group < buffer_ + n; group += size) {
      const T value = *values++;
      for (int32 i = 0; i < kLength; ++i) group[i] = value;
    }
    return buffer_;
  }

  PerGroup<T> operand_;
  alignas(64) T buffer_[kPieceCols + 4 * kRun];
};

/// Transposes a band of rows at a time. Within one task the columns stay the same.
template <class T>
class Reader<Transposed<T>> {
 public:
  explicit Reader(const Transposed<T>& operand) : source_(operand.source) {}

  const T* Read(int32 r, int32 c, int32 n) {
    if (r >= end_row_) {
      const int32 rows = Smaller(kBand, source_.shape.cols - r);
      first_row_ = r;
      end_row_ = r + rows;
      const T* corner = source_.Row(c) + r;
      const int64 stride = source_.stride;
      int32 j = 0;
      for (; rows == kBand && j + kSquare <= n; j += kSquare) {
        for (int32 i = 0; i < kBand; i += kSquare)
          TurnSquare(corner + j * stride + i, stride, i, j);
      }
      for (; j < n; ++j) {
        for (int32 i = 0; i < rows; ++i) band_[i][j] = corner[j * stride + i];
      }
    }
    return band_[r - first_row_];
  }

 private:
  static constexpr int32 kBand = 16;
  static constexpr int32 kSquare = 4;

  /// All loads come first, so that the compiler turns the square in registers.
  void TurnSquare(const T* from, int64 stride, int32 row, int32 col) {
    T square[kSquare][kSquare];
    for (int32 j = 0; j < kSquare; ++j) {
      for (int32 i = 0; i < kSquare; ++i) square[j][i] = from[j * stride + i];
    }
    for (int32 i = 0; i < kSquare; ++i) {
      for (int32 j = 0; j < kSquare; ++j) band_[row + i][col + j] = square[j][i];
    }
  }

  View<T> source_;
  int32 first_row_ = 0;
  int32 end_row_ = 0;
  alignas(64) T band_[kBand][kTransposedCols];
};

/// The widest tile that these operands allow, given what the engine would like.
template <class... In>
constexpr int32 MaxTileCols(int32 wanted) {
  return (kIsTransposed<In> || ...) ? kTransposedCols : wanted;
}

/// Calls visit(c, n, values...) for each piece of the `cols` columns of row r from `col` on.
template <class Visit, class... Readers>
DOPPIO_HD void ForEachPiece([[maybe_unused]] int32 r, int32 col, int32 cols, Visit visit,
                            Readers&... readers) {
  while (cols > 0) {
    const int32 n = Smaller(cols, kPieceCols);
    visit(col, n, readers.Read(r, col, n)...);
    col += n;
    cols -= n;
  }
}

/// Calls visit(r, readers...) for each row of a tile.
template <class Visit, class... In>
DOPPIO_HD void ForEachRow(const Tile& tile, Visit visit, const In&... in) {
  [&](Reader<In>&&... readers) {
    for (int32 r = tile.row; r < tile.row + tile.shape.rows; ++r) visit(r, readers...);
  }(Reader<In>(in)...);
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
