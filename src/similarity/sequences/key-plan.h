/// What the plans for keys share. Each chooses, for each length of column, between a search by keys
/// and one by the sieve.
#pragma once

#include "kernels/similarity/sequences/keys.h"
#include "runtime/memory/free-memory.h"

namespace doppio::detail {

/// Rough times in nanoseconds, of one CPU thread or the whole GPU.
struct SearchCosts {
  static SearchCosts Here() {
    return OnGpu(Device{}) ? SearchCosts{0.00004, 0.15, 0.15, 0.03}
                           : SearchCosts{0.005, 15, 25, 20};
  }

  double sifted_letter;  ///< of one pair
  double filed_key;
  double probe;
  double candidate;
};

struct KeyPlan {
  /// The entries share a bin among so many, on average.
  static constexpr int32 kBinEntries = 2;

  /// Gives the bucket that many keys, if they leave two thirds of the device's memory free.
  bool Admit(kernels::Bucket* bucket, int32 keys) {
    constexpr int64 kEntryBytes = sizeof(kernels::KeyIndex::Entry) + sizeof(int64) / kBinEntries;
    if (most_entries < 0) most_entries = FreeBytes(Device{}) / 3 / kEntryBytes;
    const int64 more = int64{keys} * (bucket->end - bucket->first);
    const int64 more_bins = CeilDiv(more, kBinEntries);
    if (entries + more > most_entries || bins + more_bins >= INT32_MAX) return false;
    bucket->first_bin = bins;
    bucket->bins = more_bins;
    bins += more_bins;
    entries += more;
    bucket->keys = keys;
    return true;
  }

  std::vector<kernels::Bucket> buckets;  ///< those with no keys are sifted
  int64 entries = 0;
  int32 bins = 0;
  int64 most_entries = -1;
};

}  // namespace doppio::detail
