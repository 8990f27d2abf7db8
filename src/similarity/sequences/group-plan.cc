#include "similarity/sequences/group-plan.h"

#include <algorithm>
#include <bit>
#include <random>

#include "doppio/runtime/threads.h"

namespace doppio::detail {
namespace {

constexpr int32 kMostSpareGroups = 8;
constexpr int32 kMostGroupKeys = 32;

/// n choose k, or more than kMostGroupKeys if it is.
int32 KeyCount(int32 n, int32 k) {
  int32 count = 1;
  for (int32 i = 1; i <= std::min(k, n - k) && count <= kMostGroupKeys; ++i) {
    count = count * (n - i + 1) / i;
  }
  return count;
}

bool CanHaveKeys(int32 length, int32 mismatches, int32 groups) {
  return groups > mismatches && groups <= std::min(length, kernels::GroupKeys::kMaxGroups) &&
         KeyCount(groups, mismatches) <= kMostGroupKeys;
}

/// The strings of one length on both sides.
struct BucketPair {
  kernels::Columns rows;
  kernels::Bucket row_bucket;
  kernels::Columns columns;
  kernels::Bucket bucket;
  int32 mismatches;

  int32 NumRows() const { return row_bucket.end - row_bucket.first; }
  int32 NumCols() const { return bucket.end - bucket.first; }

  /// For each of 1 to `choices` spare groups, how many keys a pair shares on average.
  std::vector<double> SharedKeys(int32 choices) const {
    const int32 pairs = std::clamp(NumCols() / 8, 256, 1 << 16);
    std::vector<double> shared(choices);
    std::minstd_rand random;
    for (int32 i = 0; i < pairs; ++i) {
      const kernels::Text x = rows.At(row_bucket, row_bucket.first + random() % NumRows());
      const kernels::Text y = columns.At(bucket, bucket.first + random() % NumCols());
      const int32 differing = kernels::Mismatches(x, y);
      for (int32 choice = 0; choice < choices; ++choice) {
        const int32 groups = mismatches + 1 + choice;
        if (differing > mismatches * CeilDiv(bucket.length, groups)) break;
        const int32 spoilt = std::popcount(kernels::DifferingGroups(x, y, groups));
        if (spoilt <= mismatches) shared[choice] += KeyCount(groups - spoilt, mismatches - spoilt);
      }
    }
    for (double& each : shared) each /= pairs;
    return shared;
  }

  /// 0 if sifting is quickest.
  int32 BestGroups(const SearchCosts& costs) const {
    const double pairs = static_cast<double>(NumRows()) * NumCols();
    const double each_key = NumCols() * costs.filed_key + NumRows() * costs.probe;
    double least = pairs * std::min(bucket.length, 16 + 2 * mismatches) * costs.sifted_letter;
    int32 choices = 0, best = 0;
    for (; choices < (mismatches == 0 ? 1 : kMostSpareGroups); ++choices) {
      const int32 groups = mismatches + 1 + choices;
      if (!CanHaveKeys(bucket.length, mismatches, groups)) break;
      if (KeyCount(groups, mismatches) * each_key >= least) break;
    }
    if (choices == 0) return 0;
    int32 groups = mismatches;
    for (const double shared : SharedKeys(choices)) {
      const double cost =
          KeyCount(++groups, mismatches) * each_key + pairs * shared * costs.candidate;
      if (cost < least) std::tie(least, best) = std::pair(cost, groups);
    }
    return best;
  }
};

void AppendMasks(const kernels::Bucket& bucket, int32 mismatches, std::vector<uint64>* masks) {
  uint64 omitted = (uint64{1} << mismatches) - 1;
  for (int32 key = 0; key < bucket.keys; ++key) {
    if (key > 0) {  // The next number with as many bits.
      const uint64 carried = omitted + (omitted & -omitted);
      omitted = carried | (carried ^ omitted) >> (std::countr_zero(omitted) + 2);
    }
    masks->push_back(omitted);
    for (int32 i = 0; i < bucket.length; ++i) {
      if (i % kernels::kWordLetters == 0) masks->push_back(0);
      if ((omitted >> i % bucket.groups & 1) != 0) continue;
      masks->back() |= uint64{0xFF} << 8 * (i % kernels::kWordLetters);
    }
  }
}

}  // namespace

GroupPlan::GroupPlan(const Distinct& rows, const Distinct& columns, const kernels::Hamming& metric,
                     std::optional<int32> spare_groups)
    : KeyPlan{columns.buckets} {
  const SearchCosts costs = SearchCosts::Here();
  const auto mismatches = [&](int32 length) { return metric.Allowed(metric.cutoff, length); };
  ShareOut(std::ssize(buckets), [&](int32 /*worker*/, int64 b) {
    kernels::Bucket& bucket = buckets[b];
    const int32 k = mismatches(bucket.length);
    const size_t own = rows.AsColumns().BucketFrom(bucket.length);
    if (spare_groups) {
      if (CanHaveKeys(bucket.length, k, k + *spare_groups)) bucket.groups = k + *spare_groups;
    } else if (own < rows.buckets.size() && rows.buckets[own].length == bucket.length) {
      bucket.groups =
          BucketPair{rows.AsColumns(), rows.buckets[own], columns.AsColumns(), bucket, k}
              .BestGroups(costs);
    }
  });
  for (kernels::Bucket& bucket : buckets) {
    if (bucket.groups == 0 || !Admit(&bucket, KeyCount(bucket.groups, mismatches(bucket.length)))) {
      continue;
    }
    bucket.scheme = std::ssize(masks);
    AppendMasks(bucket, mismatches(bucket.length), &masks);
  }
}

}  // namespace doppio::detail
