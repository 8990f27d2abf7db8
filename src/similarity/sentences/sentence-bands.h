/// Computing the sentence similarities M = A S A^T in bands of rows, which bounds the memory.
#pragma once

#include "doppio/similarity/sentence-similarity.h"
#include "kernels/executor.h"
#include "similarity/sentences/sentence-tokens.h"

namespace doppio::detail {

/// A band of M: some rows from the diagonal on, and the mirror image of those beyond their square.
template <class Real>
struct SentenceBand {
  int32 first;
  View<Real> upper;
  View<Real> lower;

  /// Within the whole matrix.
  static SentenceBand Of(const View<Real>& m, int32 first, int32 rows) {
    const int32 width = m.shape.cols - first;
    return {first,
            {m.Row(first) + first, {rows, width}, m.stride},
            {width > rows ? m.Row(first + rows) + first : nullptr, {width - rows, rows}, m.stride}};
  }
};

/// Computes M on the device, a band at a time.
template <class Real>
class SentenceBands {
 public:
  SentenceBands(const char* call, const Sentences& sentences, const WordTable& words);

  /// How many rows a band may have, given the free memory.
  int32 Height() const;

  void Compute(const SentenceBand<Real>& band) const;
  /// Computes a band into this object's own memory, with no gaps. It lasts until the next call.
  SentenceBand<Real> ComputeApart(int32 first, int32 rows);

 private:
  template <class Word>
  void TakeTable(View<Word> table, bool on_gpu);
  template <class Word>
  void Sum(int32 first, int32 count, const View<Word>& in, kernels::SumRows<Word, Real> op) const;
  void FromSimilarities(const SentenceBand<Real>& band) const;
  void FromVectors(const SentenceBand<Real>& band) const;

  Device device_;
  Executor executor_;
  const SentenceTokens& data_;
  int32 size_;
  bool has_vectors_;
  Array<int64> starts_;
  Array<kernels::Token<Real>> tokens_;
  Array<int32> empty_;
  /// S, or with vectors A E. It is float, or Real.
  std::variant<View<float>, View<double>> table_;
  Buffer table_memory_;
  Array<Real> apart_;
};

}  // namespace doppio::detail
