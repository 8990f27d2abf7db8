/// How the CPU measures a row's candidates, and appends those that are hits.
#pragma once

#include <cstring>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "kernels/similarity/sequences/search.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// So many candidates wait while their memory arrives.
constexpr int32 kBatch = 64;

/// Columns of one bucket that may be near a row.
struct Candidates {
  const Search& search;
  int32 row;
  const Bucket& bucket;
  const int32* columns;
  int32 count;

  /// Asks for the memory that measuring will read.
  static void Request(const Columns& columns, const Bucket& bucket, int32 column) {
    Prefetch(columns.At(bucket, column).letters);
    Prefetch(columns.numbers + column);
  }

  /// It does not branch on a distance, which no processor could foresee.
  template <class Distance>
  void AppendHits(int32 cutoff, Distance distance_to) const {
    const HitList found = search.found;
    const Columns all = search.columns;
    const Bucket own = bucket;
    uint64 at = *found.count;
    for (int32 first = 0; first < count; first += 64) {
      uint64 packed[64], hits = 0;
      for (int32 i = 0; i < Smaller(count - first, 64); ++i) {
        const int32 column = columns[first + i], distance = distance_to(all.At(own, column));
        packed[i] = found.Pack(row, all.numbers[column], distance);
        hits |= uint64{distance <= cutoff} << i;
      }
      for (; hits != 0; hits &= hits - 1, ++at) {
        if (at < found.capacity) found.hits[at] = packed[LowestOne(hits)];
      }
    }
    *found.count = at;
  }
};

template <class Metric>
void Measure(const Metric metric, const Query& x, const Candidates& candidates) {
  candidates.AppendHits(metric.cutoff, [&](const Text& y) { return metric.Distance(x, y); });
}

/// Strings up to this length are compared in one piece.
constexpr int32 kShortString = kSpareLetters;

/// A bit for each of the first kShortString positions at which the letters are equal.
inline uint64 EqualLetters(const uint8* x, const uint8* y) {
  uint64 bits = 0;
#if defined(__AVX2__)
  const auto load = [](const uint8* at) {
    return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
  };
  bits = static_cast<uint32>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(x), load(y))));
#elif defined(__SSE2__)
  const auto load = [](const uint8* at) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(at));
  };
  for (int32 i = 0; i < kShortString; i += 16) {
    bits |= uint64(_mm_movemask_epi8(_mm_cmpeq_epi8(load(x + i), load(y + i)))) << i;
  }
#else
  for (int32 i = 0; i < kShortString; i += kWordLetters) {
    uint64 a = 0, b = 0;
    std::memcpy(&a, x + i, sizeof(a));
    std::memcpy(&b, y + i, sizeof(b));
    // The product gathers a bit from each byte.
    bits |= (~(Differing(a, b) * 0x0002040810204081) >> 56) << i;
  }
#endif
  return bits;
}

/// The method of Ukkonen (1985), for short strings and few edits: how far along y each diagonal
/// of the table gets with 0, 1 ... edits. It has no branch, and no long chain of steps.
/// Diagonal d pairs y[j] with x[j + d - kEdits], and kGoal is the one through both ends.
template <int32 kEdits, int32 kGoal = 0>
void MeasureShort(int32 cutoff, const Query& x, const Candidates& candidates) {
  const int32 length = candidates.bucket.length;
  if constexpr (kGoal < 2 * kEdits) {
    if (kEdits + x.length - length > kGoal)
      return MeasureShort<kEdits, kGoal + 1>(cutoff, x, candidates);
  }
  constexpr int32 kDiagonals = 2 * kEdits + 1;
  uint8 padded[2 * kShortString + kEdits];  // With a letter that no column has.
  std::memset(padded, 0xFF, kEdits);
  std::memcpy(padded + kEdits, x.letters, kShortString);
  std::memset(padded + kEdits + x.length, 0xFF, kShortString);
  candidates.AppendHits(cutoff, [&](const Text& y) {
    uint64 stops[kDiagonals];
    int32 reach[kDiagonals + 2];  // From index 1 on.
    DOPPIO_UNROLL
    for (int32 d = 0; d < kDiagonals; ++d) {
      stops[d] = ~EqualLetters(padded + d, y.letters) | ~uint64{0} << length;
    }
    for (int32& each : reach) each = -1;
    int32 distance = 0;
    DOPPIO_UNROLL
    for (int32 edits = 0; edits <= kEdits; ++edits) {
      int32 before = -1;
      DOPPIO_UNROLL
      for (int32 d = kEdits - edits; d <= kEdits + edits; ++d) {
        const int32 from = Larger(Larger(reach[d + 1], reach[d + 2]) + 1, before);
        before = reach[d + 1];
        // With the last edit, only the diagonal that ends in the answer matters.
        if (edits < kEdits || d == kGoal) reach[d + 1] = from + LowestOne(stops[d] >> from);
      }
      distance += reach[kGoal + 1] < length;
    }
    return distance;
  });
}

inline void Measure(Levenshtein metric, Query x, const Candidates& candidates) {
  const int32 length = candidates.bucket.length;
  if (x.length <= kShortString && length <= kShortString) {
    if (metric.cutoff <= 1) return MeasureShort<1>(metric.cutoff, x, candidates);
    if (metric.cutoff == 2) return MeasureShort<2>(metric.cutoff, x, candidates);
    if (metric.cutoff == 3) return MeasureShort<3>(metric.cutoff, x, candidates);
  }
  constexpr int32 kMaxSymbols = 128;
  uint32 positions[Levenshtein::kMaxLength / Levenshtein::kWordBits * kMaxSymbols];
  const MarkPositions mark{x.letters, metric.symbols, positions};
  for (int32 w = 0; w * Levenshtein::kWordBits < x.length; ++w) mark.Word(w);
  metric.positions = positions;
  x.start = 0;
  Measure<Levenshtein>(metric, x, candidates);
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
