#include "doppio/similarity/sequence-distance.h"

#include <random>

#include "doppio/runtime/threads.h"
#include "runtime/memory/free-memory.h"
#include "similarity/sequences/hit-collector.h"
#include "similarity/sequences/repeats.h"

namespace doppio {
namespace detail {
namespace {

/// Refuses a result that random rows show to be too large. One that only may be is left to the
/// count of its real entries.
void CheckSampledSize(const Searcher& searcher, const Repeats& repeats,
                      const Allowance& allowance) {
  constexpr int64 kFewRows = 16, kManyRows = 1024, kMostHits = 1 << 24;
  const Distinct& rows = searcher.Rows();
  const double n = rows.ListSize();
  if (rows.Count() <= kFewRows || allowance.Holds(n * searcher.Columns().ListSize())) return;
  std::minstd_rand random;
  const auto search_some = [&](int64 size, SparseArrays* hits) {
    std::vector<kernels::Row> sample;
    for (int64 i = 0; i < size; ++i) {
      const int32 row_index = rows.row_indexes.Data()[random() % rows.ListSize()];
      if (row_index >= 0) sample.push_back(rows.Rows()[row_index]);
    }
    CollectHits(searcher, sample, std::nullopt, {}, hits);
  };
  SparseArrays trial, hits;
  search_some(kFewRows, &trial);
  const int64 size = std::clamp<int64>(kMostHits * kFewRows / (trial.Entries() + 1), kFewRows,
                                       Smaller<int64>(kManyRows, rows.Count()));
  search_some(size, &hits);
  double mean = 0, mean_square = 0;
  for (int32 r = 0; r < hits.Rows(); ++r) {
    const auto entries = static_cast<double>(repeats.FullSize(hits, r));
    mean += entries / size;
    mean_square += entries * entries / size;
  }
  const double error = std::sqrt(std::max(mean_square - mean * mean, 0.0) / size);
  if (!allowance.Holds(n * (mean - 4 * error))) allowance.Refuse(n * mean);
}

}  // namespace

SparseDistances SequenceDistancesWith(const SequenceList& seqs, const SequenceList& seqs2,
                                      const SequenceOptions& options,
                                      const SearchChoices& choices) {
  CheckMayWait(Device{"SequenceDistances"});
  const Searcher searcher(seqs, seqs2, options, choices.spare_groups);
  const Repeats repeats(searcher.Rows(), searcher.Columns());
  const Allowance allowance{options.max_bytes ? *options.max_bytes : FreeBytes(Host{}) / 10 * 9};
  CheckSampledSize(searcher, repeats, allowance);
  auto hits = std::make_unique<SparseArrays>();
  hits->cols = seqs2.Size();
  hits->starts.reserve(searcher.Rows().Count() + 1);
  CollectHits(searcher, searcher.Rows().Rows(), choices.tile_hits, allowance, hits.get());
  return SparseDistances(repeats.Expand(std::move(hits), allowance));
}

}  // namespace detail

SparseDistances SequenceDistances(const SequenceList& seqs, const SequenceOptions& options) {
  return SequenceDistances(seqs, seqs, options);
}

SparseDistances SequenceDistances(const SequenceList& seqs, const SequenceList& seqs2,
                                  const SequenceOptions& options) {
  return detail::SequenceDistancesWith(seqs, seqs2, options, {});
}

std::vector<int32> NearestDistances(const SequenceList& seqs, SequenceMetric metric) {
  return NearestDistances(seqs, seqs, metric);
}

std::vector<int32> NearestDistances(const SequenceList& seqs, const SequenceList& seqs2,
                                    SequenceMetric metric) {
  detail::CheckMayWait(detail::Device{});
  DOPPIO_CHECK(metric == SequenceMetric::kHamming || metric == SequenceMetric::kNormalizedHamming,
               "only Hamming's distance has them, plain or normalised");
  return detail::Searcher(seqs, seqs2, {metric}, /*spare_groups=*/0).Nearest();
}

bool RepaysGpu(const SequenceList& seqs, const SequenceList& seqs2,
               const SequenceOptions& options) {
  // Starting a GPU takes about as long as a CPU thread needs for this many pairs.
  double pairs = options.metric == SequenceMetric::kTcrdist ? 1e9 : 1e10;
  if (options.metric == SequenceMetric::kLevenshtein) {
    const int32 cutoff = options.cutoff.value_or(2);
    pairs = cutoff <= 1 ? 3e11 : cutoff == 2 ? 1e10 : 1e9;
  }
  return 1.0 * seqs.Size() * seqs2.Size() >= pairs * NumThreads();
}

}  // namespace doppio
