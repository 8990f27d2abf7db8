/// Choosing, for each length of string, between a search by keys and one by the sieve.
#pragma once

#include <optional>

#include "kernels/similarity/sequences/keys.h"
#include "similarity/sequences/distinct.h"

namespace doppio::detail {

/// Which buckets of a Hamming search get keys, and which keys. The rest are sifted.
struct KeyPlan {
  /// The entries share a bin among so many, on average.
  static constexpr int32 kBinEntries = 2;

  /// Takes for each length what promises to be quickest, by a sample of its pairs. With
  /// `spare_groups`, there are instead so many more groups than mismatches, wherever that can be.
  KeyPlan(const Distinct& rows, const Distinct& columns, const kernels::Hamming& metric,
          std::optional<int32> spare_groups);

  std::vector<kernels::Bucket> buckets;
  std::vector<uint64> masks;  ///< as in KeyIndex
  int64 entries = 0;
};

}  // namespace doppio::detail
