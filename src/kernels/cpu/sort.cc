#include "kernels/sort.h"

#include <algorithm>
#include <numeric>
#include <span>

namespace doppio::detail::kernels::cpu {

void SortByKey(const SortJob& job) {
  std::copy_n(job.indexes, job.count, job.order);
  std::stable_sort(job.order, job.order + job.count,
                   [&](int32 a, int32 b) { return job.keys[a] < job.keys[b]; });
}

void SortKeys(const KeysJob& job) {
  constexpr int32 kWorthRadix = 256;
  constexpr int kMostDigitBits = 11;
  uint64 *from = job.keys, *to = job.sorted;
  if (job.count < kWorthRadix) {
    std::sort(from, from + job.count);
  } else if (!std::is_sorted(from, from + job.count)) {
    const int bits = job.end_bit - job.first_bit;
    const auto digit_bits = static_cast<int>(CeilDiv(bits, CeilDiv(bits, kMostDigitBits)));
    const uint64 mask = (1 << digit_bits) - 1;
    for (int shift = job.first_bit; shift < job.end_bit; shift += digit_bits) {
      int32 next[1 << kMostDigitBits] = {};
      for (const uint64 key : std::span(from, job.count)) ++next[key >> shift & mask];
      std::exclusive_scan(next, next + mask + 1, next, 0);
      for (const uint64 key : std::span(from, job.count)) to[next[key >> shift & mask]++] = key;
      std::swap(from, to);
    }
  }
  if (from != job.sorted) std::copy_n(from, job.count, job.sorted);
}

void RunningTotals(int64* values, int32 count) { std::partial_sum(values, values + count, values); }

}  // namespace doppio::detail::kernels::cpu
