/// Hamming's distance as a metric of sieve.h. Its misses are exact.
#pragma once

#include "kernels/similarity/sequences/bits.h"
#include "kernels/similarity/sequences/columns.h"

namespace doppio::detail::kernels {

/// The top bit of each byte in which the words differ.
DOPPIO_HD uint64 Differing(uint64 x, uint64 y) {
  return ((x ^ y) + 0x7F7F7F7F7F7F7F7F) & 0x8080808080808080;
}

DOPPIO_HD int32 Mismatches(const Text& x, const Text& y) {
  int32 count = 0;
  for (int32 w = 0; w < x.Words(); ++w) {
    // The product adds up the bytes, and needs no instruction that a processor may lack.
    count += static_cast<int32>((Differing(x.Word(w), y.Word(w)) >> 7) * 0x0101010101010101 >> 56);
  }
  return count;
}

struct Hamming {
  int32 cutoff;
  bool in_percent;  ///< with halves rounded up

  DOPPIO_HD int32 Measure(int32 mismatches, int32 length) const {
    return in_percent && length > 0 ? (200 * mismatches + length) / (2 * length) : mismatches;
  }
  /// The most mismatches whose measure is at most `distance`.
  DOPPIO_HD int32 Allowed(int32 distance, int32 length) const {
    return Smaller(in_percent ? ((2 * distance + 1) * length - 1) / 200 : distance, length);
  }

  static DOPPIO_HD int32 Reach() { return 0; }
  DOPPIO_HD int32 Budget(const Query& /*x*/, int32 q) const { return Allowed(cutoff, q); }

  template <class Tally>
  static DOPPIO_HD void Sift(const Query& x, int32 q, Tally* tally) {
    tally->Count(0, q, [&](int32 i) { return tally->Far(i, x.letters[i]); });
  }

  DOPPIO_HD int32 Distance(const Query& x, const Text& y) const {
    return Measure(Mismatches(x, y), x.length);
  }
};

/// Has no hits, but lowers each row's least count of mismatches whose measure is not 0. So its
/// budget shrinks as the search goes on.
struct NearestHamming {
  Hamming hamming;
  int32* least;  ///< by the row's number; at first its length + 1
  int32 cutoff = 0;

  static DOPPIO_HD int32 Reach() { return 0; }

  template <class Tally>
  static DOPPIO_HD void Sift(const Query& x, int32 q, Tally* tally) {
    Hamming::Sift(x, q, tally);
  }

  DOPPIO_HD int32 Budget(const Query& x, int32 q) const {
    const int32 budget = *static_cast<volatile int32*>(least + x.number) - 1;
    return budget > hamming.Allowed(0, q) ? budget : -1;
  }

  DOPPIO_HD int32 Distance(const Query& x, const Text& y) const {
    const int32 mismatches = Mismatches(x, y);
    if (mismatches > hamming.Allowed(0, x.length) && mismatches <= Budget(x, x.length)) {
      LowerForRow(least + x.number, mismatches);
    }
    return cutoff + 1;
  }
};

}  // namespace doppio::detail::kernels
