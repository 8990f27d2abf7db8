#include "similarity/sequences/searcher.h"

#include <numeric>

#include "doppio/runtime/threads.h"
#include "matrix/lists.h"
#include "similarity/sequences/key-plan.h"
#include "similarity/sequences/tcrdist-costs.h"

namespace doppio::detail {
namespace {

int32 AlignmentFor(SequenceMetric metric) {
  return metric == SequenceMetric::kLevenshtein ? kernels::Levenshtein::kWordBits
                                                : kernels::kWordLetters;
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
                                                           : Alphabet::Of(seqs, seqs2)),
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
      break;
    case SequenceMetric::kTcrdist: {
      TcrdistCosts tcrdist(options.tcrdist, cutoff, longest);
      tcrdist.metric.costs = Stage(tcrdist.costs.data(), std::ssize(tcrdist.costs));
      for (size_t i = 0; i < far.size(); ++i) far[i] = tcrdist.costs[i] >= tcrdist.metric.unit;
      metric_ = tcrdist.metric;
    }
  }
  DrawSieve(far);
}

void Searcher::PrepareHamming(const kernels::Hamming& metric, std::optional<int32> spare_groups) {
  metric_ = metric;
  const KeyPlan plan(rows_, Columns(), metric, spare_groups);
  if (plan.entries == 0) return;
  buckets_ = plan.buckets;
  columns_.buckets = Stage(buckets_.data(), columns_.num_buckets);
  const auto bins =
      static_cast<int32>(Smaller<int64>(plan.entries / KeyPlan::kBinEntries + 1, 1 << 30));
  const kernels::KeyIndex index{Stage(plan.masks.data(), std::ssize(plan.masks)),
                                Reserve<int64>(bins + 1),
                                Reserve<kernels::KeyIndex::Entry>(plan.entries), uint32(bins)};
  ZeroBytes(index.starts, sizeof(int64) * (bins + 1), Device{});
  executor_.Run(kernels::FileKeys{columns_, index, /*counting=*/true}, buckets_);
  kernels::RunningTotals(Device{}, index.starts, bins + 1);
  executor_.Run(kernels::FileKeys{columns_, index, /*counting=*/false}, buckets_);
  index_ = index;
}

void Searcher::PrepareLevenshtein(int32 cutoff) {
  const int64 words = rows_.letters.Size() / kernels::Levenshtein::kWordBits;
  auto* positions = Reserve<uint32>(words * columns_.symbols);
  executor_.Run(kernels::MarkPositions{row_letters_, columns_.symbols, positions}, {{words}});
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
  if (index_) {
    executor_.Dispatch(kernels::JoinEngine{}, std::get<kernels::Hamming>(metric_), *index_, search);
  }
  if (!sifts_) return;
  std::visit([&](const auto& metric) { executor_.Dispatch(kernels::SiftEngine{}, metric, search); },
             metric_);
}

std::vector<int32> Searcher::Nearest() const {
  const auto& hamming = std::get<kernels::Hamming>(metric_);
  std::vector<int32> least(rows_.ListSize());
  for (const kernels::Row& row : rows_.Rows()) least[row.number] = row.length + 1;
  if (sifts_ && rows_.Count() > 0) {
    const Array<int32> there = executor_.Upload(least);
    const Array<uint64> no_hits = executor_.Upload(std::vector<uint64>{0});
    const Staged<kernels::Row> rows(Device{}, rows_.rows.Data(), rows_.Count());
    const int32 step =
        executor_.OnGpu() ? rows_.Count() : std::clamp(rows_.Count() / (4 * NumThreads()), 1, 8192);
    ShareOut(CeilDiv(rows_.Count(), step), [&](int32 /*worker*/, int64 task) {
      const auto count = static_cast<int32>(Smaller<int64>(rows_.Count() - task * step, step));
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
