/// The definitions, as plain loops.
#pragma once

#include <cmath>
#include <numeric>
#include <optional>
#include <string_view>

#include "doppio/matrix/matrix.h"
#include "doppio/similarity/sequence-distance.h"

namespace doppio::test {

inline std::optional<int32> PlainHamming(std::string_view x, std::string_view y, bool in_percent) {
  if (x.size() != y.size()) return std::nullopt;
  int32 count = 0;
  for (size_t i = 0; i < x.size(); ++i) count += x[i] != y[i];
  return in_percent && !x.empty() ? (200 * count + x.size()) / (2 * x.size()) : count;
}

inline int32 PlainLevenshtein(std::string_view x, std::string_view y) {
  std::vector<int32> row(y.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : x) {
    int32 corner = row[0]++;
    for (size_t j = 1; j <= y.size(); ++j) {
      const int32 best = std::min({row[j] + 1, row[j - 1] + 1, corner + (letter != y[j - 1])});
      corner = std::exchange(row[j], best);
    }
  }
  return row.back();
}

/// cost(a, b) is that of two letters.
template <class Cost>
int32 PlainTcrdist(std::string_view x, std::string_view y, const TcrdistOptions& o, Cost cost) {
  const int32 p = x.size(), q = y.size(), s = std::min(p, q);
  const auto left = [&](int32 end) {
    int32 sum = 0;
    for (int32 i = o.ntrim; i < end; ++i) sum += cost(x[i], y[i]);
    return sum;
  };
  if (p == q) return left(p - o.ctrim);
  const int32 low = o.fixed_gappos ? std::min(6, (s + 1) / 2) : std::min(5, s / 2);
  int32 least = INT32_MAX;
  for (int32 g = low; g <= (o.fixed_gappos ? low : s - low); ++g) {
    int32 sum = left(g);
    for (int32 k = o.ctrim; k < s - g; ++k) sum += cost(x[p - 1 - k], y[q - 1 - k]);
    least = std::min(least, sum);
  }
  return o.gap_penalty * std::abs(p - q) + least;
}

/// Of the sentences x <= y. s(u, v) is that of two words.
template <class WordSimilarity>
double PlainSimilarity(const std::vector<int32>& x, const std::vector<int32>& y,
                       const std::vector<double>& weights, const WordSimilarity& s) {
  long double sum = 0, x_total = 0, y_total = 0;
  for (const int32 u : x) x_total += weights[u];
  for (const int32 v : y) y_total += weights[v];
  if (!x.empty() && !y.empty() && x_total * y_total == 0) return std::nan("");
  for (const int32 u : x) {
    for (const int32 v : y) sum += weights[u] / x_total * (weights[v] / y_total) * s(u, v);
  }
  return static_cast<double>(sum);
}

}  // namespace doppio::test
