/// The edit distance as a metric of sieve.h.
#pragma once

#include "kernels/jobs.h"
#include "kernels/similarity/sequences/columns.h"

namespace doppio::detail::kernels {

struct Levenshtein {
  /// On a GPU, rows start at multiples of this.
  static constexpr int32 kWordBits = 32;
  static constexpr int32 kMaxLength = 4096;

  int32 cutoff;
  int32 symbols;
  /// For each 32 of the rows' letters and each symbol, a bit for each position that holds it. The
  /// CPU makes a row's when it needs them.
  const uint32* positions;

  DOPPIO_HD int32 Reach() const { return cutoff; }

  /// A miss is a letter of x that is replaced or deleted; a longer y needs insertions besides.
  DOPPIO_HD int32 Budget(const Query& x, int32 q) const { return cutoff - Larger(q - x.length, 0); }

  /// A letter that is kept is found in y, on one of the diagonals that the cutoff lets a path
  /// visit.
  template <class Tally>
  DOPPIO_HD void Sift(const Query& x, int32 q, Tally* tally) const {
    if (q == 0) return;
    const int32 longer = q - x.length;
    const int32 spare = (cutoff - Larger(longer, -longer)) / 2;
    const int32 low = Smaller(longer, 0) - spare, high = Larger(longer, 0) + spare;
    tally->Count(0, x.length, [&](int32 i) {
      const int32 first = Larger(i + low, 0), last = Smaller(i + high, q - 1);
      auto far = tally->Far(first, x.letters[i]);
      for (int32 j = first + 1; j <= last; ++j) far = far & tally->Far(j, x.letters[i]);
      return far;
    });
  }

  DOPPIO_HD int32 Distance(const Query& x, const Text& y) const {
    return x.length <= kWordBits ? FollowDiagonal<1>(x, y)
                                 : FollowDiagonal<kMaxLength / kWordBits>(x, y);
  }

 private:
  /// Myers' algorithm (1999), which keeps the steps down one column of the table as bits. The
  /// values on the diagonal that ends in the answer never fall, so it may stop once they pass the
  /// cutoff.
  template <int32 kMostWords>
  DOPPIO_HD int32 FollowDiagonal(const Query& x, const Text& y) const {
    const int32 shift = x.length - y.length;
    int32 distance = Larger(shift, -shift);
    if (x.length == 0) return distance;
    const int32 words = kMostWords == 1 ? 1 : (x.length + kWordBits - 1) / kWordBits;
    const uint32* own = positions + x.start / kWordBits * symbols;
    uint32 rises[kMostWords], falls[kMostWords];
    for (int32 w = 0; w < words; ++w) rises[w] = ~0U, falls[w] = 0;
    for (int32 j = 0; j < y.length && distance <= cutoff; ++j) {
      uint32 gain_above = 1, loss_above = 0;
      for (int32 w = 0; w < words; ++w) {
        const uint32 equal = own[w * symbols + y.letters[j]] | loss_above;
        const uint32 level = (((equal & rises[w]) + rises[w]) ^ rises[w]) | equal | falls[w];
        const uint32 gains = falls[w] | ~(level | rises[w]), losses = level & rises[w];
        const uint32 gained = gains << 1 | gain_above, lost = losses << 1 | loss_above;
        rises[w] = lost | ~(level | gained);
        falls[w] = level & gained;
        gain_above = gains >> (kWordBits - 1);
        loss_above = losses >> (kWordBits - 1);
        const uint32 bit = j + shift - w * kWordBits;
        if (bit < kWordBits) distance += static_cast<int32>(~level >> bit & 1);
      }
    }
    return distance;
  }
};

/// An op for a JobList, which fills Levenshtein::positions.
struct MarkPositions {
  struct Job {
    int64 words;
  };
  static constexpr int32 kScratch = 0;
  static constexpr int32 kPartWords = 1024;

  const uint8* letters;
  int32 symbols;
  uint32* positions;

  static int64 Parts(const Job& job) { return CeilDiv(job.words, kPartWords); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& job, int32 part) const {
    const int64 first = int64{part} * kPartWords;
    block.For(static_cast<int32>(Smaller<int64>(job.words - first, kPartWords)),
              [=, *this](int32 i) { Word(first + i); });
  }

  DOPPIO_HD void Word(int64 w) const {
    uint32* own = positions + w * symbols;
    for (int32 a = 0; a < symbols; ++a) own[a] = 0;
    for (int32 bit = 0; bit < Levenshtein::kWordBits; ++bit) {
      own[letters[w * Levenshtein::kWordBits + bit]] |= 1U << bit;
    }
  }
};

}  // namespace doppio::detail::kernels
