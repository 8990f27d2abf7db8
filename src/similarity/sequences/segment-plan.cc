#include "similarity/sequences/segment-plan.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "doppio/runtime/threads.h"

namespace doppio::detail {
namespace {

using kernels::Bucket;
using kernels::SegmentKeys;
using kernels::Text;

/// Beyond these there are too many ways to list.
constexpr int32 kMostSegmentMisses = 7;
constexpr int32 kMostSegmentReach = 16;

int32 SizeOf(const Bucket& bucket) { return bucket.end - bucket.first; }

/// Random strings of a bucket: about one in 64.
std::vector<Text> SampleOf(const Distinct& list, const Bucket& bucket, std::minstd_rand* random) {
  std::vector<Text> sample(std::min(std::clamp(SizeOf(bucket) / 64, 64, 1 << 13), SizeOf(bucket)));
  for (Text& text : sample) {
    text = list.AsColumns().At(bucket, bucket.first + (*random)() % SizeOf(bucket));
  }
  return sample;
}

/// How often each hash has been added.
class HashCounts {
 public:
  explicit HashCounts(size_t most) : slots_(std::bit_ceil(2 * most)) {}

  void Add(uint64 hash) {
    auto& slot = Find(hash);
    slot = {static_cast<uint32>(hash), slot.second + 1};
  }
  int32 Of(uint64 hash) { return Find(hash).second; }

 private:
  std::pair<uint32, int32>& Find(uint64 hash) {
    for (uint64 at = hash >> 32;; ++at) {
      auto& slot = slots_[at & (slots_.size() - 1)];
      if (slot.second == 0 || slot.first == static_cast<uint32>(hash)) return slot;
    }
  }

  std::vector<std::pair<uint32, int32>> slots_;
};

/// The keys of one bucket, with tables of its own.
struct BucketKeys {
  Bucket bucket;
  SegmentTables tables;
};

class BucketPlanner {
 public:
  BucketPlanner(const Distinct& rows, const Distinct& columns, const Bucket& bucket,
                const AlignmentRule& rule)
      : rows_(rows), columns_(columns), bucket_(bucket), rule_(rule) {
    for (const Bucket& each : rows.buckets) {
      if (std::abs(each.length - bucket.length) <= rule.reach) row_buckets_.push_back(each);
    }
  }

  /// Nothing if there cannot be so many segments.
  std::optional<BucketKeys> WithSegments(int32 segments) {
    if (segments <= rule_.misses || segments > std::min(Letters(), SegmentKeys::kMaxSegments) ||
        segments * rule_.most_shifts > SegmentKeys::kMaxCells) {
      return std::nullopt;
    }
    BucketKeys keys{bucket_, {}};
    keys.bucket.groups = segments;
    SegmentKeys::Cut& cut = keys.tables.cuts.emplace_back();
    cut.own_list = rule_.reach;
    PlaceBounds(segments, cut.bounds);
    for (int32 longer = -rule_.reach; longer <= rule_.reach; ++longer) {
      Alignments found{};
      if (bucket_.length + longer >= 0) {
        found = rule_.Find({cut.bounds, size_t(segments) + 1}, bucket_.length, longer);
      }
      if (!AddProbes(std::move(found), &keys)) return std::nullopt;
    }
    return keys;
  }

  /// Nothing if sifting is quickest.
  std::optional<BucketKeys> Best(const SearchCosts& costs) {
    double sifting = 0;
    for (const Bucket& rows : row_buckets_) {
      sifting += 1.0 * SizeOf(rows) * SizeOf(bucket_) * costs.sifted_letter * rule_.sieve_cost *
                 std::min(Letters(), 16 + 2 * rule_.misses);
    }
    // What the host needs for the samples.
    const double planning =
        (1e4 + 6.0 * SizeOf(bucket_)) * std::pow(4, rule_.misses) + 2e3 * Letters();
    if (sifting < planning) return std::nullopt;
    std::optional<BucketKeys> best;
    double least = INFINITY, fewest = INFINITY;
    for (int32 segments = rule_.misses + 1;; ++segments) {
      std::optional<BucketKeys> keys = WithSegments(segments);
      if (!keys) break;
      double cost = costs.filed_key * keys->bucket.keys * SizeOf(bucket_);
      for (const Bucket& rows : row_buckets_) {
        const int32 list = rule_.reach + rows.length - bucket_.length;
        cost += costs.probe * keys->tables.lists[list].count * SizeOf(rows);
      }
      if (cost >= std::min(least, sifting + costs.candidate * fewest)) break;
      const double candidates = Candidates(*keys);
      fewest = std::min(fewest, candidates);
      cost += costs.candidate * candidates;
      if (cost > least && costs.candidate * candidates < cost / 2) break;
      if (cost < least) std::tie(least, best) = std::pair(cost, std::move(keys));
    }
    // The sieve has as much to measure as the most selective keys, or more.
    return least < sifting + costs.candidate * fewest ? best : std::nullopt;
  }

 private:
  int32 Letters() const { return bucket_.length - rule_.left_trim - rule_.right_trim; }

  /// Draws the samples, and weighs each position by what its letter tells beyond the two before it.
  /// That is the drop in the logarithm of the chance that two strings agree.
  void TakeSamples() {
    constexpr size_t kMostWeighed = 1024;
    constexpr double kLeastWeight = 0.02;
    std::minstd_rand random;
    column_sample_ = SampleOf(columns_, bucket_, &random);
    for (const Bucket& rows : row_buckets_) row_samples_.push_back(SampleOf(rows_, rows, &random));
    const auto weighed =
        std::span(column_sample_).first(std::min(column_sample_.size(), kMostWeighed));
    const auto agreeing = [&](int32 first, int32 end) {
      HashCounts counts(weighed.size());
      double pairs = 1;
      for (const Text& y : weighed) {
        uint64 hash = 0;
        for (int32 i = first; i < end; ++i) hash = hash << 8 | rule_.classes[y.letters[i]];
        pairs += counts.Of(hash *= kernels::kHashFactor);
        counts.Add(hash);
      }
      return pairs;
    };
    information_ = {0};
    for (int32 i = rule_.left_trim; i < rule_.left_trim + Letters(); ++i) {
      const int32 first = std::max(i - 2, rule_.left_trim);
      information_.push_back(information_.back() + kLeastWeight +
                             std::log(agreeing(first, i) / agreeing(first, i + 1)));
    }
  }

  /// Segments that tell about equally much: the ends of receptors' sequences vary little.
  void PlaceBounds(int32 segments, int32* bounds) {
    if (information_.empty()) TakeSamples();
    bounds[0] = rule_.left_trim;
    for (int32 s = 1, at = 0; s <= segments; ++s) {
      const int32 left = segments - s;
      const double goal = information_[at] + (information_.back() - information_[at]) / (left + 1);
      for (++at; at < Letters() - left; ++at) {
        if (left > 0 && information_[at] + information_[at + 1] > 2 * goal) break;
      }
      bounds[s] = rule_.left_trim + at;
    }
  }

  /// Returns false if that makes too many probes or keys.
  static bool AddProbes(Alignments found, BucketKeys* keys) {
    std::ranges::sort(found.ways);
    found.ways.erase(std::unique(found.ways.begin(), found.ways.end()), found.ways.end());
    if (found.ways.size() > kernels::kMaxProbes) return false;
    SegmentTables& tables = keys->tables;
    Bucket& bucket = keys->bucket;
    tables.lists.push_back({static_cast<int32>(tables.probes.size()),
                            static_cast<int32>(found.ways.size()), found.shifts, found.first_shift,
                            found.shift_step});
    uint16* kept = tables.cuts[0].kept;
    for (const uint64 cells : found.ways) {
      uint16 segments = 0;
      for (int32 i = 0; i < found.shifts; ++i) {
        segments |= cells >> (i * bucket.groups) & ((1 << bucket.groups) - 1);
      }
      const auto key = static_cast<int32>(std::find(kept, kept + bucket.keys, segments) - kept);
      if (key == kernels::kMaxKeys) return false;
      if (key == bucket.keys) kept[bucket.keys++] = segments;
      tables.probes.push_back({cells, key});
    }
    return true;
  }

  /// How many entries all rows' probes would find.
  double Candidates(const BucketKeys& keys) const {
    const SegmentKeys scheme{keys.tables.cuts.data(), keys.tables.lists.data(),
                             keys.tables.probes.data(), rule_.classes.data()};
    HashCounts counts(column_sample_.size() * keys.bucket.keys);
    for (const Text& y : column_sample_) {
      scheme.ForEachKey(keys.bucket, y, [&](const kernels::Key& key) { counts.Add(key.hash); });
    }
    double candidates = 0;
    for (size_t b = 0; b < row_buckets_.size(); ++b) {
      int64 found = 0;
      for (const Text& x : row_samples_[b]) {
        const SegmentKeys::Prober prober(scheme, keys.bucket, x);
        for (int32 i = 0; i < prober.Count(); ++i) found += counts.Of(prober[i].hash);
      }
      candidates += 1.0 * found * SizeOf(row_buckets_[b]) / row_samples_[b].size();
    }
    return candidates * SizeOf(bucket_) / column_sample_.size();
  }

  const Distinct& rows_;
  const Distinct& columns_;
  const Bucket& bucket_;
  const AlignmentRule& rule_;
  std::vector<Bucket> row_buckets_;  ///< those within reach
  std::vector<std::vector<Text>> row_samples_;
  std::vector<Text> column_sample_;
  std::vector<double> information_;  ///< the running total of the positions' weights
};

}  // namespace

SegmentPlan::SegmentPlan(const Distinct& rows, const Distinct& columns, const AlignmentRule& rule,
                         std::optional<int32> spare_groups)
    : KeyPlan{columns.buckets} {
  if (rule.misses > kMostSegmentMisses || rule.reach > kMostSegmentReach) return;
  const SearchCosts costs = SearchCosts::Here();
  std::vector<std::optional<BucketKeys>> chosen(buckets.size());
  ShareOut(std::ssize(buckets), [&](int32 /*worker*/, int64 b) {
    BucketPlanner planner(rows, columns, buckets[b], rule);
    chosen[b] =
        spare_groups ? planner.WithSegments(rule.misses + *spare_groups) : planner.Best(costs);
  });
  for (size_t b = 0; b < buckets.size(); ++b) {
    const std::optional<BucketKeys>& keys = chosen[b];
    if (!keys || !Admit(&buckets[b], keys->bucket.keys)) continue;
    buckets[b].groups = keys->bucket.groups;
    buckets[b].scheme = std::ssize(tables.cuts);
    tables.cuts.emplace_back(keys->tables.cuts[0]).own_list += std::ssize(tables.lists);
    for (const SegmentKeys::ProbeList& list : keys->tables.lists) {
      tables.lists.emplace_back(list).first += std::ssize(tables.probes);
    }
    tables.probes.insert(tables.probes.end(), keys->tables.probes.begin(),
                         keys->tables.probes.end());
  }
}

}  // namespace doppio::detail
