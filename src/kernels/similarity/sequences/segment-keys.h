/// The scheme of keys.h for metrics with gaps. A bucket's columns are all cut into the same
/// segments, and a key keeps some of those. An edit spoils one segment; the others are found whole
/// in the row, but may be shifted. So a probe names a key, and a shift for each segment of it.
#pragma once

#include "kernels/similarity/sequences/keys.h"

namespace doppio::detail::kernels {

struct SegmentKeys {
  static constexpr int32 kMaxSegments = 16;
  /// A *cell* is a segment at one of the shifts: number shift * segments + segment.
  static constexpr int32 kMaxCells = 64;

  struct Probe {
    uint64 cells;  ///< a bit for each
    int32 key;
  };

  /// For the rows of one length.
  struct ProbeList {
    int32 first;  ///< among the probes
    int32 count;
    int32 shifts;  ///< how many: first_shift, then each `shift_step` more
    int32 first_shift;
    int32 shift_step;
  };

  struct Cut {
    int32 bounds[kMaxSegments + 1];
    uint16 kept[kMaxKeys];  ///< for each key, a bit for each segment
    int32 own_list;         ///< for rows as long as the columns; the others lie around it
  };

  const Cut* cuts;  ///< at Bucket::scheme
  const ProbeList* lists;
  const Probe* probes;
  const uint8* classes;  ///< letters of one class count as equal

  /// Of a segment, as the string has it `shift` letters on. A key's hash is the sum of these.
  DOPPIO_HD uint64 Hash(const Bucket& bucket, const Text& x, int32 segment, int32 shift) const {
    const int32* bounds = cuts[bucket.scheme].bounds + segment;
    uint64 hash = uint64(bucket.length) * kMaxSegments + segment;
    for (int32 i = bounds[0] + shift; i < bounds[1] + shift; ++i) {
      hash = hash * 129 + classes[x.letters[i]];
    }
    hash = (hash + (uint64(segment) << 58)) * kHashFactor;
    return (hash ^ hash >> 32) * kHashFactor;
  }

  static DOPPIO_HD uint64 SumOf(const uint64* hashes, uint64 chosen) {
    uint64 sum = 0;
    for (; chosen != 0; chosen &= chosen - 1) sum += hashes[LowestOne(chosen)];
    return sum;
  }

  template <class Emit>
  DOPPIO_HD void ForEachKey(const Bucket& bucket, const Text& y, Emit emit) const {
    uint64 hashes[kMaxSegments];
    for (int32 s = 0; s < bucket.groups; ++s) hashes[s] = Hash(bucket, y, s, 0);
    for (int32 key = 0; key < bucket.keys; ++key) {
      emit(Key{key, SumOf(hashes, cuts[bucket.scheme].kept[key])});
    }
  }

  class Prober {
   public:
    /// The row's length must be within the metric's reach of the bucket's.
    DOPPIO_HD Prober(const SegmentKeys& scheme, const Bucket& bucket, const Text& x)
        : scheme_(scheme),
          bucket_(bucket),
          list_(scheme.lists[scheme.cuts[bucket.scheme].own_list + x.length - bucket.length]) {
      const int32* bounds = scheme.cuts[bucket.scheme].bounds;
      for (int32 i = 0, cell = 0; i < list_.shifts; ++i) {
        const int32 shift = list_.first_shift + i * list_.shift_step;
        for (int32 s = 0; s < bucket.groups; ++s) {
          const bool exists = bounds[s] + shift >= 0 && bounds[s + 1] + shift <= x.length;
          hashes_[cell++] = exists ? scheme.Hash(bucket, x, s, shift) : 0;
        }
      }
    }

    DOPPIO_HD int32 Count() const { return list_.count; }

    DOPPIO_HD Key operator[](int32 i) const {
      const Probe& probe = scheme_.probes[list_.first + i];
      return {probe.key, SumOf(hashes_, probe.cells)};
    }

    /// A hit counts under the first probe whose cells all have the hashes of its segments. That
    /// probe finds it, even if hashes collide.
    DOPPIO_HD bool CountsUnder(const Text& y, int32 i) const {
      uint64 differing = 0;
      for (int32 s = 0; s < bucket_.groups; ++s) {
        const uint64 hash = scheme_.Hash(bucket_, y, s, 0);
        for (int32 cell = s; cell < list_.shifts * bucket_.groups; cell += bucket_.groups) {
          differing |= uint64{hashes_[cell] != hash} << cell;
        }
      }
      int32 first = 0;
      while (first <= i && (scheme_.probes[list_.first + first].cells & differing) != 0) ++first;
      return first == i;
    }

   private:
    const SegmentKeys& scheme_;
    const Bucket& bucket_;
    ProbeList list_;
    uint64 hashes_[kMaxCells];
  };
};

}  // namespace doppio::detail::kernels
