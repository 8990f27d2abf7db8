#include "similarity/sequences/alignments.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <numeric>
#include <set>

namespace doppio::detail {
namespace {

/// The cells without those of the first `count` segments that they have.
uint64 WithoutFirstSegments(uint64 cells, int32 segments, int32 count) {
  for (int32 s = 0; s < segments && count > 0; ++s) {
    const uint64 before = cells;
    for (int32 cell = s; cell < 64; cell += segments) cells &= ~(uint64{1} << cell);
    count -= cells != before;
  }
  return cells;
}

/// Adds each way to drop `count` of the cells, or all if they are fewer.
void AddSubsets(uint64 cells, uint64 droppable, int32 count, std::vector<uint64>* ways) {
  if (count == 0 || cells == 0) return ways->push_back(cells);
  for (; droppable != 0; droppable &= droppable - 1) {
    AddSubsets(cells ^ (droppable & -droppable), droppable & (droppable - 1), count - 1, ways);
  }
}

}  // namespace

LevenshteinRule::LevenshteinRule(int32 cutoff) {
  reach = misses = cutoff;
  most_shifts = cutoff + 1;
  sieve_cost = (1 + cutoff) / 2.0;
  std::iota(classes.begin(), classes.end(), 0);
}

// An insertion between two segments counts as an edit of the second. Every way omits exactly
// `misses` segments, the spoilt ones and then the first of the others, so that all share few keys.
Alignments LevenshteinRule::Find(std::span<const int32> bounds, int32 length, int32 longer) const {
  const auto segments = static_cast<int32>(bounds.size() - 1);
  const int32 spare = (misses - std::abs(longer)) / 2;
  Alignments found{std::abs(longer) + 2 * spare + 1, std::min(longer, 0) - spare, 1, {}};
  const std::function<void(int32, int32, int32, uint64)> extend = [&](int32 s, int32 shift,
                                                                      int32 edits, uint64 cells) {
    if (std::abs(longer - shift) > edits) return;
    if (s == segments) {
      const int32 excess = std::popcount(cells) - (segments - misses);
      if (shift == longer) found.ways.push_back(WithoutFirstSegments(cells, segments, excess));
      return;
    }
    if (bounds[s + 1] + shift <= length + longer) {
      const int32 cell = (shift - found.first_shift) * segments + s;
      extend(s + 1, shift, edits, cells | uint64{1} << cell);
    }
    for (int32 step = std::max(-edits, bounds[s] - bounds[s + 1]); step <= edits; ++step) {
      extend(s + 1, shift + step, edits - std::max(std::abs(step), 1), cells);
    }
  };
  extend(0, 0, misses, 0);
  return found;
}

TcrdistRule::TcrdistRule(const kernels::Tcrdist& metric, std::span<const uint16> costs)
    : metric_(metric) {
  constexpr int32 kSymbols = kernels::Tcrdist::kSymbols, kAminoAcids = kSymbols - 1;
  constexpr size_t kFewestClasses = 10;
  reach = metric.reach;
  misses = INT32_MAX;
  most_shifts = 2;
  left_trim = metric.ntrim;
  right_trim = metric.ctrim;
  // Larger classes allow fewer misses, until they tell too little apart.
  std::array<uint8, 128> merged{};
  std::iota(merged.begin(), merged.begin() + kAminoAcids, 0);
  for (const int32 cost : std::set<uint16>(costs.begin(), costs.end())) {
    if (std::set(merged.begin(), merged.begin() + kAminoAcids).size() < kFewestClasses) break;
    if (cost > 0 && metric.cutoff / cost < misses) {
      std::tie(classes, least_cost_, misses) = std::tuple(merged, cost, metric.cutoff / cost);
    }
    for (int32 a = 0; a < kAminoAcids; ++a) {
      for (int32 b = 0; b < a; ++b) {
        if (costs[a * kSymbols + b] == cost) std::ranges::replace(merged, +merged[a], merged[b]);
      }
    }
  }
}

Alignments TcrdistRule::Find(std::span<const int32> bounds, int32 length, int32 longer) const {
  const auto segments = static_cast<int32>(bounds.size() - 1);
  Alignments found{longer == 0 ? 1 : 2, 0, longer, {}};
  const auto gaps = longer == 0 ? kernels::Tcrdist::Gaps{length, length}
                                : metric_.GapsIn(length + std::min(longer, 0));
  std::set<uint64> around_gaps;
  for (int32 gap = gaps.first; gap <= gaps.last; ++gap) {
    uint64 cells = 0;
    for (int32 s = 0; s < segments; ++s) {
      if (bounds[s + 1] <= gap) cells |= uint64{1} << s;
      if (bounds[s] >= gap - std::min(longer, 0)) cells |= uint64{1} << (segments + s);
    }
    around_gaps.insert(cells);
  }
  const int32 allowed = (metric_.cutoff - metric_.Penalty(longer, 0)) / least_cost_;
  for (const uint64 cells : around_gaps) AddSubsets(cells, cells, allowed, &found.ways);
  return found;
}

}  // namespace doppio::detail
