/// The CPU's readers for the operands that compute or gather their values.
#pragma once

#include "doppio/kernels/cpu/readers.h"
#include "kernels/indexed-operands.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// Out of line, or GCC jams two calls into one loop and then fails to vectorise it.
template <class T>
[[gnu::noinline]] void AddTerm(T* sums, T weight, const T* values, int32 n) {
#pragma omp simd
  for (int32 j = 0; j < n; ++j) sums[j] += weight * values[j];
}

/// The same for four terms in turn.
template <class T>
[[gnu::noinline]] void AddTerms(T* sums, const T* weights, const T* const* rows, int32 n) {
  const T w0 = weights[0], w1 = weights[1], w2 = weights[2], w3 = weights[3];
  const T *a = rows[0], *b = rows[1], *c = rows[2], *d = rows[3];
#pragma omp simd
  for (int32 j = 0; j < n; ++j) sums[j] = sums[j] + w0 * a[j] + w1 * b[j] + w2 * c[j] + w3 * d[j];
}

template <class Operand, bool kByRows>
class Reader {
 public:
  using Value = typename Operand::Value;
  explicit Reader(const Operand& operand) : operand_(operand) {}

  const Value* Read(int32 r, int32 c, int32 n) {
    const Operand operand = operand_;  // A copy, which the stores cannot change.
    if constexpr (kIsSumOfRows<Operand>) {
      for (int32 j = 0; j < n; ++j) buffer_[j] = 0;
      Value weights[4];
      const Value* rows[4];
      int32 held = 0;
      operand.ForEachTerm(r, [&](Value weight, const Value* row) {
        weights[held] = weight;
        rows[held] = row + c;
        held = (held + 1) % 4;
        if (held == 0) AddTerms(buffer_, weights, rows, n);
      });
      for (int32 i = 0; i < held; ++i) AddTerm(buffer_, weights[i], rows[i], n);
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

template <class T>
class Reader<PerGroup<T>, false> {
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
DOPPIO_INLINE void FetchAhead(Picked<T> values, int32 j) {
  FetchAhead<kCount>(values.next, j);
}

template <class T>
class Reader<IndexedCols<T>, false> {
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

}  // namespace
}  // namespace doppio::detail::kernels::cpu
