/// The Sift engine on the CPU.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include "kernels/similarity/sequences/cpu-measure.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// A bit for each of as many columns as a register has.
struct VectorBits {
#if defined(__AVX512F__)
  static constexpr int32 kWords = 8;
#elif defined(__AVX2__)
  static constexpr int32 kWords = 4;
#else
  static constexpr int32 kWords = 2;
#endif
  using Words [[gnu::vector_size(kWords * 8), gnu::may_alias]] = uint64;

  Words words;

  static VectorBits Fill(bool set) { return {Words{} - uint64{set}}; }
  static VectorBits Load(const uint8* line) { return {*reinterpret_cast<const Words*>(line)}; }
  VectorBits operator&(const VectorBits& other) const { return {words & other.words}; }
  VectorBits operator|(const VectorBits& other) const { return {words | other.words}; }
  VectorBits operator^(const VectorBits& other) const { return {words ^ other.words}; }

  /// A bit for each word that has a zero.
  uint32 OpenWords() const {
#if defined(__AVX512F__)
    return _mm512_cmpneq_epi64_mask(__m512i(words), _mm512_set1_epi64(-1));
#elif defined(__AVX2__)
    return _mm256_movemask_pd(__m256d(words == ~uint64{0})) ^ 15;
#else
    return uint32{~words[0] != 0} | uint32{~words[1] != 0} << 1;
#endif
  }
  bool All() const { return OpenWords() == 0; }
};

template <class Metric>
[[gnu::flatten]] void SiftStrip(const Metric metric, const Search& search, int32 row,
                                const Bucket bucket, int64 first, int64 end) {
  constexpr int32 kStep = VectorBits::kWords * 64;
  const Query x = search.rows[row];
  const Columns columns = search.columns;
  for (int64 at = first; at < end;) {
    const int32 budget = metric.Budget(x, bucket.length);
    if (budget < 0) return;
    int32 batch[kBatch + kStep], held = 0;
    for (; at < end && held < kBatch; at += kStep) {
      const auto out = RuleOut<VectorBits>(metric, x, bucket.length, budget, columns, at);
      for (uint32 open = out.OpenWords(); open != 0; open &= open - 1) {
        const int32 w = LowestOne(open);
        for (uint64 left = Survivors(out.words[w], at + w * 64, bucket); left != 0;
             left &= left - 1) {
          batch[held] = static_cast<int32>(at + w * 64 + LowestOne(left));
          Candidates::Request(columns, bucket, batch[held++]);
        }
      }
    }
    if (held > 0) Measure(metric, x, {search, row, bucket, batch, held});
  }
}

/// All rows pass over one strip of the sieve while it is in the cache.
template <class Metric>
void Execute(SiftEngine /*engine*/, const Metric& metric, const Search& search) {
  constexpr int32 kStripColumns = 8 * kBlockColumns;
  for (int32 b = 0; b < search.columns.num_buckets; ++b) {
    const Bucket bucket = search.columns.buckets[b];
    if (bucket.keys > 0) continue;
    const int32 shortest = bucket.length - metric.Reach(), longest = bucket.length + metric.Reach();
    for (int64 first = bucket.first - bucket.first % kBlockColumns; first < bucket.end;
         first += kStripColumns) {
      const int64 end = Smaller<int64>(first + kStripColumns, bucket.end);
      for (int32 row = 0; row < search.rows.count; ++row) {
        const int32 length = search.rows.rows[row].length;
        if (length >= shortest && length <= longest)
          SiftStrip(metric, search, row, bucket, first, end);
      }
      if (*search.found.count > search.found.capacity) return;
    }
  }
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
