/// The SumRows engine: for each sentence, a weighted sum of the rows that its words pick. It is
/// both products of A S A^T. Unlike the sparse products of the matrix API, it widens as it reads,
/// writes the transpose, and can keep to a triangle.
#pragma once

#include "doppio/kernels/view.h"

namespace doppio::detail::kernels {

struct SumRowsEngine {};

template <class T>
struct alignas(2 * sizeof(T)) Token {
  T weight;
  int32 word;
};

/// sum(s, c) is the sum over the tokens of sentence s of weight * in(word, c).
template <class In, class T>
struct SumRows {
  /// The size of a tile. Tiles run down one strip of `in`, which stays in the cache.
  static constexpr int32 kSentences = 16;
  static constexpr int32 kCols = 128;

  const int64* starts = nullptr;  ///< of each sentence's tokens, and then their end
  const Token<T>* tokens = nullptr;
  int32 sentences = 0;
  View<In> in{};
  /// Gets sum(s, c) at (s - first_direct, c), for s from first_direct on.
  View<T> direct{};
  int32 first_direct = 0;
  /// Gets it at (c, s), unless it is null.
  View<T> transposed{};
  /// Only c <= s is summed, and `transposed` gets those of its first rows at (s, c) too.
  bool symmetric = false;

  DOPPIO_HD int64 Down() const { return CeilDiv(sentences, kSentences); }
  DOPPIO_HD int64 Tiles() const { return Down() * CeilDiv(in.shape.cols, kCols); }

  /// Where row s of the sums goes as it is, or null.
  DOPPIO_HD T* RowFor(int32 s) const {
    if (s >= first_direct) return direct.Row(s - first_direct);
    return symmetric ? transposed.Row(s) : nullptr;
  }
};

/// An op of ForEach, over (empty sentence, column), which clears their rows and columns of a band:
/// a product would leave NaN there where the other sentence has it.
template <class T>
struct ClearEmpty {
  const int32* empty;
  const int64* starts;  ///< of the tokens of each sentence, from the band's first
  int32 first;          ///< that sentence
  View<T> upper;
  View<T> lower;

  DOPPIO_HD void operator()(int32 i, int32 c) const {
    const int32 e = empty[i] - first, rows = upper.shape.rows;
    if (e >= rows && c >= rows) return;
    Row(e)[c] = 0;
    if (starts[c] != starts[c + 1]) Row(c)[e] = 0;  // An empty c clears that with its own row.
  }

  DOPPIO_HD T* Row(int32 r) const {
    return r < upper.shape.rows ? upper.Row(r) : lower.Row(r - upper.shape.rows);
  }
};

}  // namespace doppio::detail::kernels
