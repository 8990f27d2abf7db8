/// A warp searches for one row. Its lanes find candidates unevenly, so these wait in a queue until
/// there is one for each lane to measure.
#pragma once

#include "doppio/kernels/cuda/packs.cuh"
#include "kernels/similarity/sequences/search.h"

namespace doppio::detail::kernels::cuda {
namespace {

constexpr int32 kSearchWarps = 4;

struct LaneBits {
  static constexpr int32 kColumns = 128;

  uint64 low;
  uint64 high;

  static DOPPIO_HD LaneBits Fill(bool set) { return {0 - uint64{set}, 0 - uint64{set}}; }
  static DOPPIO_HD LaneBits Load(const uint8* line) {
    const ulonglong2 words = *reinterpret_cast<const ulonglong2*>(line);
    return {words.x, words.y};
  }
  DOPPIO_HD LaneBits operator&(const LaneBits& b) const { return {low & b.low, high & b.high}; }
  DOPPIO_HD LaneBits operator|(const LaneBits& b) const { return {low | b.low, high | b.high}; }
  DOPPIO_HD LaneBits operator^(const LaneBits& b) const { return {low ^ b.low, high ^ b.high}; }
  DOPPIO_HD bool All() const { return ~(low & high) == 0; }
};

/// All lanes make each call together. measure(candidate) gives a distance.
template <class Measure>
class CandidateQueue {
 public:
  DOPPIO_DEVICE CandidateQueue(const Search& search, int32 row, int32 cutoff, Measure measure)
      : search_(search), row_(row), cutoff_(cutoff), measure_(measure) {
    __shared__ KeyIndex::Entry slots[kSearchWarps][64];
    slots_ = slots[threadIdx.y];
  }

  DOPPIO_DEVICE void Push(bool has, KeyIndex::Entry candidate) {
    const uint32 having = __ballot_sync(kAllLanes, has);
    if (has) slots_[held_ + Before(having)] = candidate;
    held_ += __popc(having);
    if (held_ >= 32) Take(32);
  }

  DOPPIO_DEVICE void Flush() {
    if (held_ > 0) Take(held_);
  }

 private:
  static DOPPIO_DEVICE int32 Before(uint32 lanes) {
    return __popc(lanes & ((1U << threadIdx.x) - 1));
  }

  DOPPIO_DEVICE void Take(int32 count) {
    __syncwarp();
    held_ -= count;
    KeyIndex::Entry own{};
    int32 distance = cutoff_ + 1;
    if (static_cast<int32>(threadIdx.x) < count) {
      own = slots_[held_ + threadIdx.x];
      distance = measure_(own);
    }
    __syncwarp();
    const uint32 hits = __ballot_sync(kAllLanes, distance <= cutoff_);
    if (hits == 0) return;
    const HitList& found = search_.found;
    int64 end = 0;
    if (threadIdx.x == 0) end = AddAtomically(reinterpret_cast<int64*>(found.count), __popc(hits));
    const uint64 at = __shfl_sync(kAllLanes, end, 0) - 1 - Before(hits);
    if (distance <= cutoff_ && at < found.capacity) {
      found.hits[at] = found.Pack(row_, search_.columns.numbers[own.column], distance);
    }
  }

  const Search& search_;
  int32 row_;
  int32 cutoff_;
  Measure measure_;
  KeyIndex::Entry* slots_;
  int32 held_ = 0;
};

DOPPIO_DEVICE bool IsFull(const HitList& found) {
  return __any_sync(kAllLanes, *static_cast<volatile uint64*>(found.count) > found.capacity) != 0;
}

constexpr int32 kWarpColumns = 32 * LaneBits::kColumns;

template <class Metric>
DOPPIO_DEVICE void SiftBucket(const Metric& metric, const Search& search, int32 row, const Query& x,
                              const Bucket& bucket, int64 first, int64 end) {
  const auto measure = [&](KeyIndex::Entry candidate) {
    return metric.Distance(x, search.columns.At(bucket, candidate.column));
  };
  CandidateQueue<decltype(measure)> queue(search, row, metric.cutoff, measure);
  for (int64 at = first - first % kBlockColumns; at < end; at += kWarpColumns) {
    const int32 budget = __shfl_sync(kAllLanes, metric.Budget(x, bucket.length), 0);
    if (budget < 0) break;
    const int64 own = at + threadIdx.x * LaneBits::kColumns;
    uint64 low = 0, high = 0;
    if (own < end) {
      const auto out = RuleOut<LaneBits>(metric, x, bucket.length, budget, search.columns, own);
      low = Survivors(out.low, own, bucket);
      high = Survivors(out.high, own + 64, bucket);
    }
    while (__any_sync(kAllLanes, (low | high) != 0)) {
      const bool has = (low | high) != 0;
      const int32 bit = low != 0 ? LowestOne(low) : 64 + LowestOne(high | uint64{1} << 63);
      if (low == 0) high &= high - 1;
      low &= low - 1;
      queue.Push(has, {0, static_cast<int32>(own + bit)});
    }
  }
  queue.Flush();
}

/// All rows pass over one span of the columns while its sieve is in L2.
template <class Metric>
__global__ void __launch_bounds__(32 * kSearchWarps)
    SiftKernel(const gpu::Dependency dependency, const Metric metric, const Search search,
               const int64 span) {
  dependency.Await();
  const Columns& columns = search.columns;
  const int64 blocks = CeilDiv(search.rows.count, kSearchWarps);
  for (int64 item = blockIdx.x; item < blocks * CeilDiv(columns.count, span); item += gridDim.x) {
    const int64 first = item / blocks * span, end = first + span;
    const auto row = static_cast<int32>(item % blocks * kSearchWarps + threadIdx.y);
    if (row >= search.rows.count) continue;
    const Query x = search.rows[row];
    for (int32 b = columns.BucketFrom(x.length - metric.Reach()); b < columns.num_buckets; ++b) {
      const Bucket bucket = columns.buckets[b];
      if (bucket.length > x.length + metric.Reach() || bucket.first >= end) break;
      if (bucket.keys > 0 || bucket.end <= first) continue;
      if (IsFull(search.found)) return;
      SiftBucket(metric, search, row, x, bucket, Larger<int64>(first, bucket.first),
                 Smaller<int64>(end, bucket.end));
    }
  }
}

template <class Metric>
void Execute(SiftEngine /*engine*/, const Metric& metric, const Search& search) {
  constexpr int64 kLongestSpan = 1 << 18, kEnoughWarps = 1 << 16;
  const int64 even = CeilDiv(search.columns.count, CeilDiv(kEnoughWarps, search.rows.count));
  const int64 span = Smaller(RoundUp(even, kWarpColumns), kLongestSpan);
  const int64 blocks =
      CeilDiv(search.rows.count, kSearchWarps) * CeilDiv(search.columns.count, span);
  gpu::Launch(SiftKernel<Metric>, {blocks, dim3(32, kSearchWarps)}, metric, search, span);
}

/// In the queue, a candidate's tag is the number of the probe that found it.
template <class Metric, class Prober>
DOPPIO_DEVICE void JoinBucket(const Metric& metric, const KeyIndex& index, const Search& search,
                              int32 row, const Query& x, const Bucket& bucket,
                              const Prober& prober) {
  const auto measure = [&](KeyIndex::Entry candidate) {
    const Text y = search.columns.At(bucket, candidate.column);
    const int32 distance = metric.Distance(x, y);
    return distance > metric.cutoff || prober.CountsUnder(y, candidate.tag) ? distance
                                                                            : metric.cutoff + 1;
  };
  CandidateQueue<decltype(measure)> queue(search, row, metric.cutoff, measure);
  for (int32 first = 0; first < prober.Count(); first += 32) {
    // Each lane looks up one probe, and then all read its bin.
    const int32 count = Smaller(prober.Count() - first, 32);
    uint32 own_tag = 0;
    int64 own_first = 0, own_end = 0;
    if (static_cast<int32>(threadIdx.x) < count) {
      const KeyIndex::Slot slot = KeyIndex::SlotOf(bucket, prober[first + threadIdx.x]);
      own_tag = slot.tag;
      own_first = index.starts[slot.bin];
      own_end = index.starts[slot.bin + 1];
    }
    for (int32 k = 0; k < count; ++k) {
      const uint32 tag = __shfl_sync(kAllLanes, own_tag, k);
      const int64 end = __shfl_sync(kAllLanes, own_end, k);
      for (int64 at = __shfl_sync(kAllLanes, own_first, k); at < end; at += 32) {
        KeyIndex::Entry entry{0, -1};
        if (at + threadIdx.x < end) entry = index.entries[at + threadIdx.x];
        queue.Push(entry.column >= 0 && entry.tag == tag, {uint32(first + k), entry.column});
      }
    }
  }
  queue.Flush();
}

template <class Metric, class Scheme>
__global__ void __launch_bounds__(32 * kSearchWarps)
    JoinKernel(const gpu::Dependency dependency, const Metric metric, const Scheme scheme,
               const KeyIndex index, const Search search) {
  dependency.Await();
  const Columns& columns = search.columns;
  const auto row = static_cast<int32>(blockIdx.x * kSearchWarps + threadIdx.y);
  if (row >= search.rows.count || IsFull(search.found)) return;
  const Query x = search.rows[row];
  for (int32 b = columns.BucketFrom(x.length - metric.Reach()); b < columns.num_buckets; ++b) {
    const Bucket bucket = columns.buckets[b];
    if (bucket.length > x.length + metric.Reach()) break;
    if (bucket.keys == 0) continue;
    JoinBucket(metric, index, search, row, x, bucket, typename Scheme::Prober(scheme, bucket, x));
  }
}

template <class Metric, class Scheme>
void Execute(JoinEngine /*engine*/, const Metric& metric, const Scheme& scheme,
             const KeyIndex& index, const Search& search) {
  gpu::Launch(JoinKernel<Metric, Scheme>,
              {CeilDiv(search.rows.count, kSearchWarps), dim3(32, kSearchWarps)}, metric, scheme,
              index, search);
}

}  // namespace
}  // namespace doppio::detail::kernels::cuda
