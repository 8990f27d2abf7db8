/// The scheme of keys.h for Hamming's distance. Position i is in group i mod `groups`. A hit with
/// at most k mismatches agrees on all but k groups, so there is a key for each way to omit k
/// groups. A row's probes are its own keys.
#pragma once

#include "kernels/similarity/sequences/hamming.h"
#include "kernels/similarity/sequences/keys.h"

namespace doppio::detail::kernels {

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

struct GroupKeys {
  static constexpr int32 kMaxGroups = 31;

  /// For each key of each bucket: a bit for each omitted group, then words that mask the rest.
  const uint64* masks;

  class Prober {
   public:
    DOPPIO_HD Prober(const GroupKeys& scheme, const Bucket& bucket, const Text& x)
        : masks_(scheme.masks + bucket.scheme), x_(x), groups_(bucket.groups), keys_(bucket.keys) {}

    DOPPIO_HD int32 Count() const { return keys_; }

    DOPPIO_HD Key operator[](int32 key) const {
      const uint64* mask = Mask(key) + 1;
      uint64 hash = (uint64(x_.length) * kMaxKeys + key) * kHashFactor;
      for (int32 w = 0; w < x_.Words(); ++w) {
        hash = (hash ^ (x_.Word(w) & mask[w])) * kHashFactor;
        hash ^= hash >> 32;
      }
      return {key, hash * kHashFactor};
    }

    /// A hit counts under the key which omits the groups that differ, and besides only the lowest.
    DOPPIO_HD bool CountsUnder(const Text& y, int32 key) const {
      const auto omitted = static_cast<uint32>(*Mask(key));
      const uint32 differing = DifferingGroups(x_, y, groups_);
      const uint32 lowest_kept = ~omitted & (omitted + 1);
      return ((differing & ~omitted) == 0) & ((omitted & ~differing) < lowest_kept);
    }

   private:
    DOPPIO_HD const uint64* Mask(int32 key) const { return masks_ + key * (x_.Words() + 1); }

    const uint64* masks_;
    Text x_;
    int32 groups_;
    int32 keys_;
  };

  template <class Emit>
  DOPPIO_HD void ForEachKey(const Bucket& bucket, const Text& y, Emit emit) const {
    const Prober own(*this, bucket, y);
    for (int32 key = 0; key < bucket.keys; ++key) emit(own[key]);
  }
};

}  // namespace doppio::detail::kernels
