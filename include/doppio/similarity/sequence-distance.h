/// All pairs of strings that are within a cutoff, as scirpy's calculators give them. The work is
/// done on the GPU once one is selected, and until then on the CPU; the results are the same.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "doppio/similarity/sequence-list.h"

namespace doppio {
namespace detail {
struct SparseArrays;
}

enum class SequenceMetric { kHamming, kNormalizedHamming, kLevenshtein, kTcrdist, kIdentity };

/// scirpy's options, none of them negative.
struct DOPPIO_API TcrdistOptions {
  enum BaseMatrix { kBlosum62, kTcrblosumVj, kTcrblosumVdj };
  static constexpr int32 kNoCap = std::numeric_limits<int32>::max();

  int32 dist_weight = 3;
  int32 gap_penalty = 4;
  int32 ntrim = 3;
  int32 ctrim = 2;
  bool fixed_gappos = true;
  BaseMatrix base_matrix = kBlosum62;
  std::optional<int32> distance_cap{};  ///< by default 4 for BLOSUM62, and otherwise kNoCap
};

struct DOPPIO_API SequenceOptions {
  SequenceMetric metric = SequenceMetric::kHamming;
  std::optional<int32> cutoff{};  ///< by default 20 for TCRdist, and otherwise 2; identity has none
  TcrdistOptions tcrdist{};
  /// A larger result is refused. By default this is most of the host's free memory.
  std::optional<int64> max_bytes{};
};

/// A CSR matrix on the host. Row r has the entries from RowStarts()[r] up to RowStarts()[r + 1], by
/// rising column. A value is the distance + 1. Copies share the arrays.
class DOPPIO_API SparseDistances {
 public:
  explicit SparseDistances(std::shared_ptr<const detail::SparseArrays> arrays);

  int32 NumRows() const;
  int32 NumCols() const;
  int64 NumEntries() const;
  const int64* RowStarts() const;
  const int32* Columns() const;
  const uint16* Values() const;

 private:
  std::shared_ptr<const detail::SparseArrays> arrays_;
};

/// The distances within one list: both triangles and the diagonal. If the result would not fit, it
/// throws an OutOfMemoryError that gives its size.
DOPPIO_API SparseDistances SequenceDistances(const SequenceList& seqs,
                                             const SequenceOptions& options = {});
/// A row for each of `seqs`, and a column for each of `seqs2`.
DOPPIO_API SparseDistances SequenceDistances(const SequenceList& seqs, const SequenceList& seqs2,
                                             const SequenceOptions& options = {});

/// Whether a search of these lists gains more from a GPU than its start costs, given NumThreads().
DOPPIO_API bool RepaysGpu(const SequenceList& seqs, const SequenceList& seqs2,
                          const SequenceOptions& options);

/// For each of `seqs`, its least distance above 0 to a string of its length, with no cutoff. With
/// none it is that length, or 100 if normalised; and for a missing string -1. The metric is one of
/// the two of Hamming.
DOPPIO_API std::vector<int32> NearestDistances(const SequenceList& seqs,
                                               SequenceMetric metric = SequenceMetric::kHamming);
DOPPIO_API std::vector<int32> NearestDistances(const SequenceList& seqs, const SequenceList& seqs2,
                                               SequenceMetric metric = SequenceMetric::kHamming);

/// The connected component of each row of a square matrix. They are numbered from 0, in the order
/// of their first rows.
DOPPIO_API std::vector<int32> Clusters(const SparseDistances& distances);

}  // namespace doppio
