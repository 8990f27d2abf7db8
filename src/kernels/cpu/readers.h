/// How the CPU engines read operands. Reader::Read(r, c, n) gives something that an inner loop can
/// index from 0 to n - 1 with plain vector loads: the operand's own memory, or a small buffer.
///
/// This and the engines are compiled once for each instruction set. The unnamed namespace keeps
/// the linker from merging the copies.
#pragma once

#include "kernels/cpu/tiling.h"
#include "kernels/cpu/transpose.h"
#include "kernels/indexed-operands.h"

namespace doppio::detail::kernels::cpu {
namespace {

inline constexpr size_t kCacheLine = 64;

/// Values in an operand's own memory. What lies `ahead` bytes on is needed soon.
template <class T>
struct InMemory {
  T* data;
  int64 ahead;

  T& operator[](int64 j) const { return data[j]; }
};

/// Asks for what follows kCount values from j on: the processor's own prefetcher stops at the end
/// of each page. The address need not exist.
template <int32 kCount, class T>
DOPPIO_HD void FetchAhead(InMemory<T> values, int32 j) {
  const auto address = reinterpret_cast<std::uintptr_t>(values.data + j) + values.ahead;
  for (size_t offset = 0; offset < kCount * sizeof(T); offset += kCacheLine) {
    __builtin_prefetch(
        reinterpret_cast<const void*>(address + offset));  // NOLINT(performance-no-int-to-ptr)
  }
}

template <int32 kCount, class Buffered>
DOPPIO_HD void FetchAhead(Buffered /*values*/, int32 /*j*/) {}

/// How many bytes ahead to prefetch: `rows_down` rows, or if that is 0, a little further along the
/// row.
template <class Operand>
int64 BytesAhead(const Operand& operand, int32 rows_down) {
  constexpr int64 kAlongTheRow = 2048;
  if constexpr (requires { operand.stride; }) {
    return Larger<int64>(rows_down * operand.stride * sizeof(*operand.data), kAlongTheRow);
  }
  return kAlongTheRow;
}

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
  explicit Reader(const Operand& operand, int32 rows_down = 0)
      : operand_(operand), ahead_(BytesAhead(operand, rows_down)) {}

  InMemory<const Value> Read(int32 r, int32 c, int32 /*n*/) const {
    const Value* row = operand_.Row(r);
    if constexpr (Operand::kMayLackRows) {
      alignas(64) static const Value kZeros[kPieceCols] = {};
      if (row == nullptr) return {kZeros, 0};
    }
    return {row + c, ahead_};
  }

 private:
  Operand operand_;
  int64 ahead_;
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
    if (size == 2) return Spread<2>(values, 2, first.remainder + n) + first.remainder;
    if (size == 4) return Spread<4>(values, 4, first.remainder + n) + first.remainder;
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
  [[gnu::always_inline]] const T* Spread(const T* __restrict values, int32 size, int32 n) {
    T* __restrict to = buffer_;
    for (int64 g = 0, groups = CeilDiv(n, size); g < groups; ++g) {
      const T value = values[g];
      for (int32 i = 0; i < kLength; ++i) to[g * size + i] = value;
    }
    return buffer_;
  }

  PerGroup<T> operand_;
  alignas(64) T buffer_[kPieceCols + 4 * kRun];
};

template <class T>
struct Picked {
  const T* row;
  const int32* indexes;
  InMemory<const T> next;  ///< the same columns of the next row

  T operator[](int32 j) const { return row[indexes[j]]; }
};

/// The processor cannot foresee scattered reads, so the next row is fetched meanwhile.
template <int32 kCount, class T>
DOPPIO_HD void FetchAhead(Picked<T> values, int32 j) {
  FetchAhead<kCount>(values.next, j);
}

template <class T>
class Reader<IndexedCols<T>> {
 public:
  explicit Reader(const IndexedCols<T>& operand) : operand_(operand) {}

  Picked<T> Read(int32 r, int32 c, int32 n) {
    const T* row = operand_.matrix.Row(r);
    const InMemory<const T> next{row, (operand_.matrix.stride + c) * int64{sizeof(T)}};
    const int32* indexes = operand_.indexes + c;
    int32 all_bits = 0;
    for (int32 j = 0; j < n; ++j) all_bits |= indexes[j];
    if (all_bits >= 0) return {row, indexes, next};
    // Gaps would slow the loop for all, so they take a detour.
    for (int32 j = 0; j < n; ++j) {
      buffer_[j] = operand_.At(r, c + j);
      identity_[j] = j;
    }
    return {buffer_, identity_, next};
  }

 private:
  IndexedCols<T> operand_;
  alignas(64) T buffer_[kPieceCols];
  alignas(64) int32 identity_[kPieceCols];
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
        for (int32 i = 0; i < kBand; i += kSquare) {
          Square<T>::Transpose(corner + j * stride + i, stride, &band_[i][j], kPitch);
        }
        for (int32 i = 0; i < kSquare; ++i)
          __builtin_prefetch(corner + (j + i) * stride + kBand, /*write=*/0, /*to L2*/ 2);
      }
      for (; j < n; ++j) {
        for (int32 i = 0; i < rows; ++i) band_[i][j] = corner[j * stride + i];
      }
    }
    return band_[r - first_row_];
  }

 private:
  static constexpr int32 kBand = kCacheLine / sizeof(T);
  static constexpr int32 kSquare = Square<T>::kSide;
  /// The gap keeps the rows out of each other's cache sets.
  static constexpr int32 kPitch = kTransposedCols + kBand;

  View<T> source_;
  int32 first_row_ = 0;
  int32 end_row_ = 0;
  alignas(64) T band_[kBand][kPitch];
};

template <class... In>
constexpr bool kAnyTransposed = (kIsTransposed<In> || ...);

/// In a narrow tile, what comes next lies below.
template <class... In>
constexpr int32 kRowsDown = kAnyTransposed<In...> ? 2 : 0;

/// The widest tile that these operands allow, given what the engine would like.
template <class... In>
constexpr int32 MaxTileCols(int32 wanted) {
  return kAnyTransposed<In...> ? kTransposedCols : wanted;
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

template <class Operand>
Reader<Operand> ReaderOf(const Operand& operand, [[maybe_unused]] int32 rows_down) {
  if constexpr (RowOperand<Operand>) {
    return Reader<Operand>(operand, rows_down);
  } else {
    return Reader<Operand>(operand);
  }
}

/// Calls visit(r, readers...) for each row of a tile.
template <class Visit, class... In>
DOPPIO_HD void ForEachRow(const Tile& tile, Visit visit, const In&... in) {
  [&](Reader<In>&&... readers) {
    for (int32 r = tile.row; r < tile.row + tile.shape.rows; ++r) visit(r, readers...);
  }(ReaderOf(in, kRowsDown<In...>)...);
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
