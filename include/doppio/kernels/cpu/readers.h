/// How the CPU engines read operands. Reader::Read(r, c, n) gives something that an inner loop can
/// index from 0 to n - 1 with plain vector loads: the operand's own memory, or a small buffer.
///
/// The library compiles this and the engines once for each instruction set. The unnamed namespace
/// keeps the linker from merging the copies.
#pragma once

#include <cstddef>

#include "doppio/kernels/cpu/tiling.h"
#include "doppio/kernels/operands.h"

namespace doppio::detail::kernels::cpu {

inline constexpr size_t kCacheLine = 64;

/// A few rows of a transposed operand. The gap after each keeps them out of each other's cache
/// sets.
template <class T>
struct alignas(kCacheLine) Band {
  static constexpr int32 kRows = kCacheLine / sizeof(T);
  static constexpr int32 kPitch = kTransposedCols + kRows;

  T at[kRows][kPitch];
};

/// band(c, r) = source(r, c), for float or double. It also prefetches the source's next columns.
template <class T>
DOPPIO_API void Transpose(View<T> source, T* band);

namespace {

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
DOPPIO_INLINE void FetchAhead(InMemory<T> values, int32 j) {
  const auto address = reinterpret_cast<std::uintptr_t>(values.data + j) + values.ahead;
  for (size_t offset = 0; offset < kCount * sizeof(T); offset += kCacheLine) {
    __builtin_prefetch(
        reinterpret_cast<const void*>(address + offset));  // NOLINT(performance-no-int-to-ptr)
  }
}

template <int32 kCount, class Buffered>
DOPPIO_INLINE void FetchAhead(Buffered /*values*/, int32 /*j*/) {}

/// How many bytes ahead to prefetch: `rows_down` rows, or if that is 0, a little further along the
/// row.
template <class Operand>
int64 BytesAhead(const Operand& operand, int32 rows_down) {
  constexpr int64 kAlongTheRow = 2048;
  if constexpr (std::is_base_of_v<View<typename Operand::Value>, Operand>) {
    return Larger<int64>(rows_down * operand.stride * sizeof(*operand.data), kAlongTheRow);
  }
  return kAlongTheRow;
}

/// The library's other operands have theirs in computed-readers.h.
template <class Operand, bool kByRows = kIsRowOperand<Operand>>
class Reader;

template <class Operand>
class Reader<Operand, true> {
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
class Reader<PerRow<T>, false> {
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
class Reader<Positions, false> {
 public:
  struct Counting {
    Position first;
    Position operator[](int32 j) const { return {first.row, first.col + j}; }
  };
  explicit Reader(const Positions& /*operand*/) {}

  static Counting Read(int32 r, int32 c, int32 /*n*/) { return {{r, c}}; }
};

/// Transposes a band of rows at a time. Within one task the columns stay the same.
template <class T>
class Reader<Transposed<T>, false> {
 public:
  explicit Reader(const Transposed<T>& operand) : source_(operand.source) {}

  const T* Read(int32 r, int32 c, int32 n) {
    if (r >= end_row_) {
      const int32 rows = Smaller(Band<T>::kRows, source_.shape.cols - r);
      first_row_ = r;
      end_row_ = r + rows;
      Transpose(View<T>{source_.Row(c) + r, {n, rows}, source_.stride}, band_.at[0]);
    }
    return band_.at[r - first_row_];
  }

 private:
  View<T> source_;
  int32 first_row_ = 0;
  int32 end_row_ = 0;
  Band<T> band_;
};

template <class... In>
constexpr bool kAnyTransposed = (kIsTransposed<In> || ...);

/// In a narrow tile, what comes next lies below.
template <class... In>
constexpr int32 kRowsDown = ((kIsTransposed<In> || kIsSumOfRows<In>) || ...) ? 2 : 0;

/// The widest tile that these operands allow, given what the engine would like.
template <class... In>
constexpr int32 MaxTileCols(int32 wanted) {
  return kAnyTransposed<In...> ? kTransposedCols : wanted;
}

/// Calls visit(c, n, values...) for each piece of the `cols` columns of row r from `col` on.
template <class Visit, class... Readers>
DOPPIO_INLINE void ForEachPiece([[maybe_unused]] int32 r, int32 col, int32 cols, Visit visit,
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
  if constexpr (kIsRowOperand<Operand>) {
    return Reader<Operand>(operand, rows_down);
  } else {
    return Reader<Operand>(operand);
  }
}

/// Calls visit(r, readers...) for each row of a tile. `rows_down` is as for BytesAhead.
template <class Visit, class... In>
DOPPIO_INLINE void ForEachRowOf(const Tile& tile, [[maybe_unused]] int32 rows_down, Visit visit,
                                const In&... in) {
  [&](Reader<In>&&... readers) {
    for (int32 r = tile.row; r < tile.row + tile.shape.rows; ++r) visit(r, readers...);
  }(ReaderOf(in, rows_down)...);
}

template <class Visit, class... In>
DOPPIO_INLINE void ForEachRow(const Tile& tile, Visit visit, const In&... in) {
  ForEachRowOf(tile, kRowsDown<In...>, visit, in...);
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
