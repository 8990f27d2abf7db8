/// Kaldi's alignment of two sequences of any type.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::compat {

/// Returns the edit distance, and gives the aligned pairs, with `gap` opposite what is inserted or
/// deleted. They are traced from the end, where a tie goes to a pair, and then to (a, gap). It
/// takes a byte for each pair of positions.
template <class T>
int32 LevenshteinAlignment(const std::vector<T>& a, const std::vector<T>& b,
                           const detail::Given<T>& gap, std::vector<std::pair<T, T>>* pairs) {
  enum Move : uint8 { kBoth, kOnlyA, kOnlyB };
  const size_t width = b.size() + 1;
  std::vector<Move> moves((a.size() + 1) * width, kOnlyB);
  std::vector<int32> costs(width);
  std::iota(costs.begin(), costs.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    int32 diagonal = costs[0]++;
    moves[i * width] = kOnlyA;
    for (size_t j = 1; j < width; ++j) {
      const int32 both = diagonal + (a[i - 1] == b[j - 1] ? 0 : 1), only_a = costs[j] + 1;
      diagonal = std::exchange(costs[j], std::min({both, only_a, costs[j - 1] + 1}));
      moves[i * width + j] = costs[j] == both ? kBoth : costs[j] == only_a ? kOnlyA : kOnlyB;
    }
  }
  pairs->clear();
  for (size_t i = a.size(), j = b.size(); i + j > 0;) {
    const Move move = moves[i * width + j];
    pairs->emplace_back(move == kOnlyB ? gap : a[--i], move == kOnlyA ? gap : b[--j]);
  }
  std::reverse(pairs->begin(), pairs->end());
  return costs.back();
}

}  // namespace doppio::compat
