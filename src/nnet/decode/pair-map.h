/// A hash table from pairs of numbers to numbers, for the arcs of tries.
#pragma once

#include <bit>
#include <cstddef>
#include <utility>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

/// A search makes millions of lookups a second, so the entries lie in one array, with linear
/// probing. No value may be negative.
class PairMap {
 public:
  static constexpr int32 kAbsent = -1;

  int32 Find(int32 first, int32 second) const { return entries_[PlaceOf(first, second)].value; }

  /// Returns the pair's value, which is `value` if the pair is new.
  int32 Insert(int32 first, int32 second, int32 value) {
    if (2 * size_ >= entries_.size()) Grow();
    Entry& entry = entries_[PlaceOf(first, second)];
    if (entry.value != kAbsent) return entry.value;
    entry = {first, second, value};
    ++size_;
    return value;
  }

  void Clear() {
    entries_.assign(entries_.size(), {});
    size_ = 0;
  }

 private:
  struct Entry {
    int32 first = 0;
    int32 second = 0;
    int32 value = kAbsent;
  };

  size_t PlaceOf(int32 first, int32 second) const {
    const uint64 key = uint64{static_cast<uint32>(first)} << 32 | static_cast<uint32>(second);
    const uint64 mixed = key * 0x9E3779B97F4A7C15;
    size_t place = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15 >> shift_;
    for (;; place = (place + 1) & (entries_.size() - 1)) {
      const Entry& entry = entries_[place];
      if (entry.value == kAbsent || (entry.first == first && entry.second == second)) return place;
    }
  }

  void Grow() {
    const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(2 * entries_.size()));
    --shift_;
    for (const Entry& entry : old) {
      if (entry.value != kAbsent) entries_[PlaceOf(entry.first, entry.second)] = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(16);
  int shift_ = 64 - std::countr_zero(entries_.size());
  size_t size_ = 0;
};

}  // namespace doppio::detail
