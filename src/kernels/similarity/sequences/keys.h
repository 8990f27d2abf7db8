/// Pigeonhole keys find hits without visiting every column. A key is a hash of some of a string's
/// letters, and a row's *probes* are keys that each of its hits is sure to share one of. A *scheme*
/// says which letters those are. It has
///     ForEachKey(bucket, y, emit)    which calls emit(key) for each key of a column
///     Prober(scheme, bucket, x)      with Count() and [i], the probes of a row for that bucket,
///     and
///                                    CountsUnder(y, i), which holds for just one probe of each hit
#pragma once

#include "kernels/jobs.h"
#include "kernels/similarity/sequences/bits.h"
#include "kernels/similarity/sequences/columns.h"

namespace doppio::detail::kernels {

/// For one bucket: the keys of a column, and the probes of a row.
inline constexpr int32 kMaxKeys = 128;
inline constexpr int32 kMaxProbes = 512;

inline constexpr uint64 kHashFactor = 0x9E3779B97F4A7C15;

struct Key {
  int32 number;
  uint64 hash;
};

/// A hash table from keys to columns. Each bucket has a stretch of the bins, which stays in the
/// cache while rows search it.
struct KeyIndex {
  struct alignas(8) Entry {
    uint32 tag;  ///< more bits of the hash, and in the lowest the number of the key
    int32 column;
  };
  struct Slot {
    uint32 bin;
    uint32 tag;
  };

  /// So many entries follow the last, and have no column.
  static constexpr int32 kReadAtOnce = 8;

  int64* starts;  ///< of each bin's entries, and then their end
  Entry* entries;

  static DOPPIO_HD Slot SlotOf(const Bucket& bucket, const Key& key) {
    return {bucket.first_bin + static_cast<uint32>((key.hash >> 32) * bucket.bins >> 32),
            static_cast<uint32>(key.hash) / kMaxKeys * kMaxKeys + key.number};
  }
};

/// An op for a JobList. Its first run counts each bin's entries. Once `starts` has the running
/// totals of those, a second run files the entries.
template <class Scheme>
struct FileKeys {
  using Job = Bucket;
  static constexpr int32 kScratch = 1024;  ///< slots

  Columns columns;
  Scheme scheme;
  KeyIndex index;
  bool counting;
  bool alone;  ///< whether one CPU thread does it all, which then needs no atomics

  static int64 Parts(const Job& job) {
    return job.keys == 0 ? 0 : CeilDiv(job.end - job.first, kScratch / job.keys);
  }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& bucket, int32 part) const {
    const int32 most = kScratch / bucket.keys, first = bucket.first + part * most;
    const int32 count = Smaller(bucket.end - first, most);
    auto* slots = reinterpret_cast<KeyIndex::Slot*>(block.scratch);
    // A CPU overlaps no cache miss with an atomic, so it prefetches.
    block.For(count, [=, *this](int32 c) {
      scheme.ForEachKey(bucket, columns.At(bucket, first + c), [&](const Key& key) {
        const KeyIndex::Slot slot = slots[key.number * count + c] = KeyIndex::SlotOf(bucket, key);
        Prefetch(index.starts + slot.bin);
      });
    });
#ifndef __CUDA_ARCH__
    if (!counting) {
      block.For(bucket.keys * count, [=, *this](int32 i) {
        Prefetch(index.entries + __atomic_load_n(index.starts + slots[i].bin, __ATOMIC_RELAXED) -
                 1);
      });
    }
#endif
    const auto file = [=, *this](int32 key, int32 c) {
      const KeyIndex::Slot slot = slots[key * count + c];
      int64* start = index.starts + slot.bin;
      const int64 step = counting ? 1 : -1,
                  at = alone ? *start += step : AddAtomically(start, step);
      if (!counting) index.entries[at] = {slot.tag, first + c};
    };
    if (!alone) return block.For(bucket.keys, count, file);
    for (int32 key = 0; key < bucket.keys; ++key) {
      for (int32 c = 0; c < count; ++c) file(key, c);
    }
  }
};

}  // namespace doppio::detail::kernels
