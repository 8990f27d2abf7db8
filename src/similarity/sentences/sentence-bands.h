#pragma once

#include "doppio/similarity/sentence-similarity.h"
#include "kernels/place.h"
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

  /// The rows of a band that memory has room for.
  int32 Height() const;

  void Compute(const SentenceBand<Real>& band) const;
  /// The same into memory of its own, with no gaps, which lasts until the next call.
  SentenceBand<Real> ComputeApart(int32 first, int32 rows);

 private:
  template <class Word>
  void TakeTable(View<Word> table, bool on_gpu);
  template <class Word>
  void Sum(int32 first, int32 count, const View<Word>& in, kernels::SumRows<Word, Real> op) const;
  void FromSimilarities(const SentenceBand<Real>& band) const;
  void FromVectors(const SentenceBand<Real>& band) const;

  Device device_;
  Place place_;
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
