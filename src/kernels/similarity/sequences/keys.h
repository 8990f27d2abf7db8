/// Pigeonhole keys, which find Hamming's hits without visiting every column. Position i is in group
/// i mod `groups`. A hit with at most k mismatches agrees on all but k groups, so there is a key
/// for each way to omit k groups: a hash of the other letters.
#pragma once

#include "kernels/jobs.h"
#include "kernels/similarity/sequences/hamming.h"

namespace doppio::detail::kernels {

inline constexpr int32 kMaxKeys = 32;
inline constexpr int32 kMaxGroups = 31;

/// A bit for each group in which the strings differ.
DOPPIO_HD uint32 DifferingGroups(const Text& x, const Text& y, uint32 groups) {
  uint64 spread = 0;  // Bit i stands for group i mod `groups`.
  uint32 group = 0;
  for (int32 w = 0; w < x.Words(); ++w) {
    // The product gathers a bit from each byte.
    spread |= (Differing(x.Word(w), y.Word(w)) * 0x0002040810204081 >> 56) << group;
    for (group += kWordLetters; group >= groups;) group -= groups;
  }
  uint32 found = 0;
  for (uint32 at = 0; at < groups + kWordLetters; at += groups) found |= spread >> at;
  return found & ((1U << groups) - 1);
}

/// A hash table from keys to columns.
struct KeyIndex {
  struct alignas(8) Entry {
    uint32 tag;  ///< more bits of the hash, and in the lowest the number of the key
    int32 column;
  };
  struct Key {
    uint32 bin;
    uint32 tag;
  };

  /// For each key of each bucket: a bit for each omitted group, then words that mask the rest.
  const uint64* masks;
  int64* starts;  ///< of each bin's entries, and then their end
  Entry* entries;
  uint32 bins;

  DOPPIO_HD Key Hash(const Bucket& bucket, const Text& x, int32 key) const {
    constexpr uint64 kOdd = 0x9E3779B97F4A7C15;
    const uint64* mask = Mask(bucket, x, key) + 1;
    uint64 hash = (uint64(x.length) * kMaxKeys + key) * kOdd;
    for (int32 w = 0; w < x.Words(); ++w) {
      hash = (hash ^ (x.Word(w) & mask[w])) * kOdd;
      hash ^= hash >> 32;
    }
    hash *= kOdd;
    return {static_cast<uint32>((hash >> 32) * bins >> 32),
            static_cast<uint32>(hash) / kMaxKeys * kMaxKeys + key};
  }

  static DOPPIO_HD bool Matches(const Entry& entry, uint32 tag, const Bucket& bucket) {
    return entry.tag == tag && entry.column >= bucket.first && entry.column < bucket.end;
  }

  /// A hit may share several keys, and counts under one alone: that which omits the groups that
  /// differ, and besides only the lowest.
  DOPPIO_HD bool CountsUnder(const Bucket& bucket, const Text& x, const Text& y, int32 key) const {
    const auto omitted = static_cast<uint32>(*Mask(bucket, x, key));
    const uint32 differing = DifferingGroups(x, y, bucket.groups);
    const uint32 lowest_kept = ~omitted & (omitted + 1);
    return ((differing & ~omitted) == 0) & ((omitted & ~differing) < lowest_kept);
  }

 private:
  DOPPIO_HD const uint64* Mask(const Bucket& bucket, const Text& x, int32 key) const {
    return masks + bucket.masks + key * (x.Words() + 1);
  }
};

/// An op for a JobList. Its first run counts each bin's entries. Once `starts` has the running
/// totals of those, a second run files the entries.
struct FileKeys {
  using Job = Bucket;
  static constexpr int32 kScratch = 0;
  static constexpr int32 kPartColumns = 64;

  Columns columns;
  KeyIndex index;
  bool counting;

  static int64 Parts(const Job& job) {
    return job.keys == 0 ? 0 : CeilDiv(job.end - job.first, kPartColumns);
  }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& bucket, int32 part) const {
    const int32 first = bucket.first + part * kPartColumns;
    const int32 count = Smaller(bucket.end - first, int32{kPartColumns});
    const auto hash = [=, *this](int32 key, int32 c) {
      return index.Hash(bucket, columns.At(bucket, first + c), key);
    };
#ifndef __CUDA_ARCH__  // A CPU overlaps no cache miss with an atomic.
    block.For(bucket.keys, count,
              [=, *this](int32 key, int32 c) { Prefetch(index.starts + hash(key, c).bin); });
    if (!counting) {
      block.For(bucket.keys, count, [=, *this](int32 key, int32 c) {
        const int64 end = __atomic_load_n(index.starts + hash(key, c).bin, __ATOMIC_RELAXED);
        Prefetch(index.entries + end - 1);
      });
    }
#endif
    block.For(bucket.keys, count, [=, *this](int32 key, int32 c) {
      const KeyIndex::Key own = hash(key, c);
      const int64 at = AddAtomically(index.starts + own.bin, counting ? 1 : -1);
      if (!counting) index.entries[at] = {own.tag, first + c};
    });
  }
};

}  // namespace doppio::detail::kernels
