/// The Join engine on the CPU.
#pragma once

#include <cstring>

#include "kernels/similarity/sequences/cpu-measure.h"
#include "kernels/sort.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// Looks up the probes of several rows together, in steps that each ask for the memory that the
/// next one needs. A bit for each column marks those that a row has met, so each is measured once.
template <class Metric>
class Joiner {
 public:
  Joiner(const Metric& metric, const KeyIndex& index, const Search& search)
      : metric_(metric),
        index_(index),
        search_(search),
        memory_(sizeof(uint32) * (MarkWords() + search.columns.count + 2 * kMostFound), Host{}),
        marks_(memory_.As<uint32>()),
        candidates_(memory_.As<int32>() + MarkWords()) {
    std::memset(marks_, 0, sizeof(uint32) * MarkWords());
  }

  /// All rows between two calls of Flush are searched for in the same bucket.
  template <class Prober>
  void Add(int32 row, const Prober& prober, const Bucket& bucket) {
    const KeyIndex index = index_;
    const int32 first = held_slots_, count = prober.Count();
    for (int32 i = 0; i < count; ++i) {
      const KeyIndex::Slot slot = slots_[first + i] = KeyIndex::SlotOf(bucket, prober[i]);
      Prefetch(index.starts + slot.bin);
    }
    held_slots_ = first + count;
    visits_[held_visits_++] = {row, held_slots_, 0};
    if (held_slots_ >= kEnoughSlots || held_visits_ == kEnoughSlots) Flush(bucket);
  }

  void Flush(const Bucket& bucket) {
    const KeyIndex index = index_;
    for (int32 i = 0; i < held_slots_; ++i) {
      const int64* starts = index.starts + slots_[i].bin;
      bins_[i].rest = index.entries + starts[0];
      bins_[i].end = index.entries + starts[1];
    }
    // In so tight a loop the loads overlap. Prefetches would be dropped.
    for (int32 i = 0; i < held_slots_; ++i) {
      Bin& bin = bins_[i];
      std::memcpy(bin.first, bin.rest, sizeof(bin.first));
      bin.rest += KeyIndex::kReadAtOnce;
    }
    for (int32 i = 0; i < held_slots_; ++i) Prefetch(Smaller(bins_[i].rest, bins_[i].end));
    for (int32 v = 0, unmeasured = 0, held = 0; v < held_visits_; ++v) {
      const int32 first_slot = v > 0 ? visits_[v - 1].slots_end : 0;
      held = visits_[v].candidates_end = Collect(bucket, first_slot, visits_[v].slots_end, held);
      if (held < kMostFound && v + 1 < held_visits_) continue;
      for (int32 first = 0; unmeasured <= v; first = visits_[unmeasured++].candidates_end) {
        const auto [row, slots_end, end] = visits_[unmeasured];
        if (end == first) continue;
        Measure(metric_, search_.rows[row],
                {search_, row, bucket, candidates_ + first, end - first});
      }
      held = 0;
    }
    held_slots_ = held_visits_ = 0;
  }

 private:
  static constexpr int32 kEnoughSlots = 128;
  static constexpr int32 kMostFound = 512;

  struct Bin {
    KeyIndex::Entry first[KeyIndex::kReadAtOnce];
    const KeyIndex::Entry* rest;
    const KeyIndex::Entry* end;
  };
  struct Visit {
    int32 row;
    int32 slots_end;
    int32 candidates_end;
  };

  int64 MarkWords() const { return search_.columns.count / 32 + 1; }

  /// Appends the distinct candidates of one row to the `first` that are held, and returns their
  /// end.
  int32 Collect(const Bucket& bucket, int32 first_slot, int32 end_slot, int32 first) {
    uint32* const marks = marks_;
    int32* const candidates = candidates_;
    // Where a store goes does not depend on the entries, or some processors would read them one by
    // one. So their columns are all kept, with a bit for each that matches.
    uint32 read[64];
    uint64 matches = 0;
    int32 count = 0, end = first;
    const auto keep_new = [&] {
      for (; matches != 0; matches &= matches - 1) {
        const uint32 column = read[LowestOne(matches)];
        if (column - bucket.first >= static_cast<uint32>(bucket.end - bucket.first)) continue;
        const uint32 word = marks[column / 32];
        marks[column / 32] = word | 1U << column % 32;
        candidates[end] = static_cast<int32>(column);
        end += static_cast<int32>(~word >> column % 32 & 1);
      }
      count = 0;
    };
    for (int32 i = first_slot; i < end_slot; ++i) {
      const uint32 tag = slots_[i].tag;
      // Reading on into the next bin costs less than a branch, and can only add a candidate.
      const auto scan = [&](const KeyIndex::Entry* entries) {
        uint64 bits = 0;
        DOPPIO_UNROLL
        for (int32 k = 0; k < KeyIndex::kReadAtOnce; ++k) {
          read[count + k] = entries[k].column;
          bits |= uint64{entries[k].tag == tag} << k;
        }
        matches |= bits << count;
        count += KeyIndex::kReadAtOnce;
        if (count == 64) keep_new();
      };
      const Bin& bin = bins_[i];
      scan(bin.first);
      for (const auto* at = bin.rest; at < bin.end; at += KeyIndex::kReadAtOnce) scan(at);
    }
    keep_new();
    const Columns columns = search_.columns;
    for (int32 i = first; i < end; ++i) {
      marks[static_cast<uint32>(candidates[i]) / 32] = 0;
      Candidates::Request(columns, bucket, candidates[i]);
    }
    return end;
  }

  Metric metric_;
  KeyIndex index_;
  const Search& search_;
  Buffer memory_;
  uint32* marks_;
  int32* candidates_;
  KeyIndex::Slot slots_[kEnoughSlots + kMaxProbes];
  Bin bins_[kEnoughSlots + kMaxProbes];
  Visit visits_[kEnoughSlots];
  int32 held_slots_ = 0;
  int32 held_visits_ = 0;
};

/// Rows of one length go together, since their loops have the same counts.
template <class Metric, class Scheme>
[[gnu::flatten]] void Execute(JoinEngine /*engine*/, const Metric& metric, const Scheme& scheme,
                              const KeyIndex& index, const Search& search) {
  constexpr int kRowBits = 32, kLengthBits = 16;
  const Columns& columns = search.columns;
  const int32 count = search.rows.count;
  const Buffer memory(2 * sizeof(uint64) * count, Host{});
  uint64 *unsorted = memory.As<uint64>(), *order = unsorted + count;
  for (int32 row = 0; row < count; ++row) {
    unsorted[row] = uint64(search.rows.rows[row].length) << kRowBits | row;
  }
  SortKeys({unsorted, order, count, kRowBits, kRowBits + kLengthBits});
  Joiner<Metric> joiner(metric, index, search);
  for (int32 first = 0, end = 0; first < count; first = end) {
    const auto length = static_cast<int32>(order[first] >> kRowBits);
    while (end < count && order[end] >> kRowBits == uint64(length)) ++end;
    for (int32 b = columns.BucketFrom(length - metric.Reach());
         b < columns.num_buckets && columns.buckets[b].length <= length + metric.Reach(); ++b) {
      const Bucket bucket = columns.buckets[b];
      if (bucket.keys == 0) continue;
      for (int32 i = first; i < end; ++i) {
        if (*search.found.count > search.found.capacity) return;
        const auto row = static_cast<int32>(order[i]);
        Prefetch(search.rows.rows + static_cast<int32>(order[Smaller(i + 8, end - 1)]));
        joiner.Add(row, typename Scheme::Prober(scheme, bucket, search.rows[row]), bucket);
      }
      joiner.Flush(bucket);
    }
  }
}

}  // namespace
}  // namespace doppio::detail::kernels::cpu
