#include "similarity/sequences/searcher.h"

#include <algorithm>
#include <numeric>

#include "doppio/runtime/threads.h"
#include "matrix/lists.h"
#include "similarity/sequences/group-plan.h"
#include "similarity/sequences/segment-plan.h"
#include "similarity/sequences/tcrdist-costs.h"

namespace doppio::detail {
namespace {

/// On a GPU, each word of Levenshtein::positions must be of one row.
int32 AlignmentFor(SequenceMetric metric) {
  return metric == SequenceMetric::kLevenshtein && OnGpu(Device{}) ? kernels::Levenshtein::kWordBits
                                                                   : kernels::kWordLetters;
}

/// A letter that TCRdist does not know matches anything, so it has no key.
bool HasWildcard(const Distinct& list) {
  const uint8* letters = list.letters.Data();
  return std::count(letters, letters + list.letters.Size(), kernels::Tcrdist::kSymbols - 1) > 0;
}

}  // namespace

template <class T>
T* Searcher::Reserve(int64 count) {
  return memory_.emplace_back(ArrayBytes(count, sizeof(T)), Device{}).template As<T>();
}

template <class T>
const T* Searcher::Stage(const T* values, int64 count) {
  T* copy = Reserve<T>(count);
  CopyBytes(RouteBetween(Host{}, Device{}), copy, values, count * sizeof(T));
  return copy;
}

Searcher::Searcher(const SequenceList& seqs, const SequenceList& seqs2,
                   const SequenceOptions& options, std::optional<int32> spare_groups)
    : alphabet_(options.metric == SequenceMetric::kTcrdist ? TcrdistAlphabet()
                                                           : SequenceAlphabet::Of(seqs, seqs2)),
      rows_(seqs, alphabet_, AlignmentFor(options.metric)) {
  if (&seqs2 != &seqs) second_.emplace(seqs2, alphabet_, AlignmentFor(options.metric));
  const auto on_device = [&](const auto& array) {
    return executor_.OnGpu() ? Stage(array.Data(), array.Size()) : array.Data();
  };
  row_letters_ = on_device(rows_.letters);
  buckets_ = Columns().buckets;
  columns_ = Columns().AsColumns();
  columns_.letters = second_ ? on_device(second_->letters) : row_letters_;
  columns_.numbers = on_device(Columns().numbers);
  columns_.buckets = Stage(buckets_.data(), columns_.num_buckets);
  const int32 symbols = columns_.symbols = alphabet_.symbols;

  const int32 cutoff = options.cutoff.value_or(options.metric == SequenceMetric::kTcrdist ? 20 : 2);
  if (cutoff < 0) Fail("the cutoff is {}, but may not be negative", cutoff);
  const int32 longest = std::max(rows_.Longest(), Columns().Longest());
  std::vector<uint8> far(symbols * symbols, 1);
  for (int32 a = 0; a < symbols; ++a) far[a * symbols + a] = 0;
  switch (options.metric) {
    case SequenceMetric::kHamming:
      PrepareHamming({std::min(cutoff, longest), /*in_percent=*/false}, spare_groups);
      break;
    case SequenceMetric::kNormalizedHamming:
      PrepareHamming({std::min(cutoff, 100), /*in_percent=*/true}, spare_groups);
      break;
    case SequenceMetric::kIdentity:
      PrepareHamming({0, /*in_percent=*/false}, spare_groups);
      break;
    case SequenceMetric::kLevenshtein:
      if (longest > kernels::Levenshtein::kMaxLength) {
        Fail("a sequence has {} letters, but the limit for Levenshtein is {}", longest,
             kernels::Levenshtein::kMaxLength);
      }
      PrepareLevenshtein(std::min(cutoff, longest));
      PrepareSegments(LevenshteinRule(std::min(cutoff, longest)), spare_groups);
      break;
    case SequenceMetric::kTcrdist: {
      TcrdistCosts tcrdist(options.tcrdist, cutoff, longest);
      tcrdist.metric.costs = Stage(tcrdist.costs.data(), std::ssize(tcrdist.costs));
      for (size_t i = 0; i < far.size(); ++i) far[i] = tcrdist.costs[i] >= tcrdist.metric.unit;
      metric_ = tcrdist.metric;
      if (!HasWildcard(rows_) && !HasWildcard(Columns())) {
        PrepareSegments(TcrdistRule(tcrdist.metric, tcrdist.costs), spare_groups);
      }
    }
  }
  DrawSieve(far);
}

template <class Scheme>
void Searcher::FileKeys(const KeyPlan& plan, const Scheme& scheme) {
  buckets_ = plan.buckets;
  columns_.buckets = Stage(buckets_.data(), columns_.num_buckets);
  const int32 bins = plan.bins;
  using Entry = kernels::KeyIndex::Entry;
  const std::vector<Entry> none(kernels::KeyIndex::kReadAtOnce, {0, -1});
  const kernels::KeyIndex index{Reserve<int64>(bins + 1),
                                Reserve<Entry>(plan.entries + std::ssize(none))};
  CopyBytes(RouteBetween(Host{}, Device{}), index.entries + plan.entries, none.data(),
            sizeof(Entry) * none.size());
  ZeroBytes(index.starts, sizeof(int64) * (bins + 1), Device{});
  const bool alone = !executor_.OnGpu() && NumThreads() == 1;
  executor_.Run(kernels::FileKeys<Scheme>{columns_, scheme, index, /*counting=*/true, alone},
                buckets_);
  kernels::RunningTotals(Device{}, index.starts, bins + 1);
  executor_.Run(kernels::FileKeys<Scheme>{columns_, scheme, index, /*counting=*/false, alone},
                buckets_);
  scheme_ = scheme;
  index_ = index;
}

void Searcher::PrepareHamming(const kernels::Hamming& metric, std::optional<int32> spare_groups) {
  metric_ = metric;
  const GroupPlan plan(rows_, Columns(), metric, spare_groups);
  if (plan.entries == 0) return;
  FileKeys(plan, kernels::GroupKeys{Stage(plan.masks.data(), std::ssize(plan.masks))});
}

void Searcher::PrepareSegments(const AlignmentRule& rule, std::optional<int32> spare_groups) {
  const SegmentPlan plan(rows_, Columns(), rule, spare_groups);
  if (plan.entries == 0) return;
  const auto stage = [&](const auto& table) { return Stage(table.data(), std::ssize(table)); };
  FileKeys(plan, kernels::SegmentKeys{stage(plan.tables.cuts), stage(plan.tables.lists),
                                      stage(plan.tables.probes), stage(rule.classes)});
}

void Searcher::PrepareLevenshtein(int32 cutoff) {
  uint32* positions = nullptr;
  if (executor_.OnGpu()) {
    const int64 words = rows_.letters.Size() / kernels::Levenshtein::kWordBits;
    positions = Reserve<uint32>(words * columns_.symbols);
    executor_.Run(kernels::MarkPositions{row_letters_, columns_.symbols, positions}, {{words}});
  }
  metric_ = kernels::Levenshtein{cutoff, columns_.symbols, positions};
}

void Searcher::DrawSieve(const std::vector<uint8>& far) {
  const auto blocks = static_cast<int32>(CeilDiv(columns_.count, kernels::kBlockColumns));
  // A block is as high as the longest of its strings that are sifted.
  std::vector<int64> starts(blocks + 1);
  for (const kernels::Bucket& bucket : buckets_) {
    if (bucket.keys > 0) continue;
    sifts_ = true;
    std::fill(starts.begin() + bucket.first / kernels::kBlockColumns,
              starts.begin() + CeilDiv(bucket.end, kernels::kBlockColumns),
              int64{bucket.length} * columns_.symbols * kernels::kLineBytes);
  }
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64{0});
  columns_.block_starts = Stage(starts.data(), blocks + 1);
  columns_.sieve = Reserve<uint8>(starts.back());
  if (!sifts_) return;
  executor_.Run(kernels::DrawSieve{columns_, Stage(far.data(), std::ssize(far))}, {{blocks}});
}

void Searcher::Find(const kernels::Row* rows, int32 count, const kernels::HitList& found) const {
  const kernels::Search search{{row_letters_, rows, count}, columns_, found};
  const auto find = [&]<class Metric>(const Metric& metric) {
    using Scheme = std::conditional_t<std::is_same_v<Metric, kernels::Hamming>, kernels::GroupKeys,
                                      kernels::SegmentKeys>;
    if (index_) {
      executor_.Dispatch(kernels::JoinEngine{}, metric, std::get<Scheme>(scheme_), *index_, search);
    }
    if (sifts_) executor_.Dispatch(kernels::SiftEngine{}, metric, search);
  };
  std::visit(find, metric_);
}

std::vector<int32> Searcher::Nearest() const {
  const auto& hamming = std::get<kernels::Hamming>(metric_);
  std::vector<int32> least(rows_.ListSize());
  for (const kernels::Row& row : rows_.Rows()) least[row.number] = row.length + 1;
  if (sifts_ && rows_.Count() > 0) {
    const Array<int32> there = executor_.Upload(least);
    const Staged<kernels::Row> rows(Device{}, rows_.rows.Data(), rows_.Count());
    const int32 step =
        executor_.OnGpu() ? rows_.Count() : std::clamp(rows_.Count() / (4 * NumThreads()), 1, 8192);
    ShareOut(CeilDiv(rows_.Count(), step), [&](int32 /*worker*/, int64 task) {
      const auto count = static_cast<int32>(Smaller<int64>(rows_.Count() - task * step, step));
      // The engine stores the count even with no hits, so threads cannot share one.
      const Array<uint64> no_hits = executor_.Upload(std::vector<uint64>{0});
      executor_.Dispatch(kernels::SiftEngine{}, kernels::NearestHamming{hamming, there.Data()},
                         kernels::Search{{row_letters_, rows.Data() + task * step, count},
                                         columns_,
                                         {nullptr, no_hits.Data(), 0, 0}});
    });
    CopyBytes(RouteBetween(Device{}, Host{}), least.data(), there.Data(),
              sizeof(int32) * least.size());
  }
  std::vector<int32> nearest(least.size(), -1);
  for (size_t i = 0; i < nearest.size(); ++i) {
    if (rows_.row_indexes.Data()[i] < 0) continue;
    const kernels::Row& row = rows_.Rows()[rows_.row_indexes.Data()[i]];
    const int32 none = hamming.in_percent ? 100 : row.length;
    nearest[i] =
        least[row.number] > row.length ? none : hamming.Measure(least[row.number], row.length);
  }
  return nearest;
}

}  // namespace doppio::detail
