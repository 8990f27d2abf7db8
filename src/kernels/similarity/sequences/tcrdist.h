/// TCRdist as a metric of sieve.h. Two letters are far if they cost `unit` or more.
#pragma once

#include "kernels/similarity/sequences/columns.h"

namespace doppio::detail::kernels {

/// Positions count along the shorter string. Those before the gap are aligned from the left, and
/// lose `ntrim`; the rest are aligned from the right, and lose `ctrim`.
struct Tcrdist {
  static constexpr int32 kSymbols = 21;  // The last matches anything.

  int32 cutoff;
  int32 reach;
  int32 gap_penalty;
  int32 ntrim;
  int32 ctrim;
  bool fixed_gap;
  int32 unit;
  const uint16* costs;  ///< at most cutoff + 1

  DOPPIO_HD int32 Reach() const { return reach; }

  DOPPIO_HD int32 Budget(const Query& x, int32 q) const {
    return (cutoff - Penalty(x.length, q)) / unit;
  }

  template <class Tally>
  DOPPIO_HD void Sift(const Query& x, int32 q, Tally* tally) const {
    const int32 p = x.length, s = Smaller(p, q);
    const auto left = [&](int32 i) { return tally->Far(i, x.letters[i]); };
    const auto right = [&](int32 i) { return tally->Far(i + q - s, x.letters[i + p - s]); };
    if (p == q) return tally->Count(ntrim, s - ctrim, left);
    const Gaps gaps = GapsIn(s);
    tally->Count(ntrim, gaps.first, left);
    tally->Count(Larger(gaps.first, ntrim), Smaller(gaps.last, s - ctrim),
                 [&](int32 i) { return left(i) & right(i); });
    tally->Count(gaps.last, s - ctrim, right);
  }

  DOPPIO_HD int32 Distance(const Query& x, const Text& y) const {
    const int32 p = x.length, q = y.length, s = Smaller(p, q);
    const auto left = [&](int32 i) { return Cost(x.letters[i], y.letters[i]); };
    const auto right = [&](int32 i) { return Cost(x.letters[i + p - s], y.letters[i + q - s]); };
    const Gaps gaps = p == q ? Gaps{s - ctrim, s - ctrim} : GapsIn(s);
    uint32 cost = 0;  // Lengths and costs are below 2^16.
    for (int32 i = ntrim; i < gaps.first; ++i) cost += left(i);
    for (int32 i = gaps.first; i < s - ctrim; ++i) cost += right(i);
    uint32 least = cost;
    for (int32 i = gaps.first; i < gaps.last; ++i) {
      cost += (i >= ntrim ? left(i) : 0) - (i < s - ctrim ? right(i) : 0);
      least = Smaller(least, cost);
    }
    return static_cast<int32>(Smaller<uint32>(least, cutoff + 1)) + Penalty(p, q);
  }

  /// How many letters may come before the gap.
  struct Gaps {
    int32 first;
    int32 last;
  };

  DOPPIO_HD Gaps GapsIn(int32 s) const {
    const int32 first = fixed_gap ? Smaller(6, (s + 1) / 2) : Smaller(5, s / 2);
    return {first, fixed_gap ? first : s - first};
  }
  DOPPIO_HD int32 Penalty(int32 p, int32 q) const { return gap_penalty * Larger(p - q, q - p); }

 private:
  DOPPIO_HD uint32 Cost(int32 a, int32 b) const { return costs[a * kSymbols + b]; }
};

}  // namespace doppio::detail::kernels
