/// The index of a search for near sequences, and the launches that query it.
#pragma once

#include <optional>
#include <variant>

#include "kernels/similarity/sequences/search.h"

#include "doppio/similarity/sequence-distance.h"
#include "similarity/sequences/alignments.h"
#include "similarity/sequences/distinct.h"
#include "similarity/sequences/key-plan.h"

namespace doppio::detail {

/// Overrides what is otherwise chosen by the data and the free memory. No result depends on it.
struct SearchChoices {
  std::optional<int32> spare_groups{};  ///< as in the plans for keys; 0 for no keys
  std::optional<int64> tile_hits{};
};

SparseDistances SequenceDistancesWith(const SequenceList& seqs, const SequenceList& seqs2,
                                      const SequenceOptions& options, const SearchChoices& choices);

/// The distinct strings of two lists on the device, with the sieve and the keys of the second.
class Searcher {
 public:
  /// The lists may be one object.
  Searcher(const SequenceList& seqs, const SequenceList& seqs2, const SequenceOptions& options,
           std::optional<int32> spare_groups);

  const Distinct& Rows() const { return rows_; }
  const Distinct& Columns() const { return second_ ? *second_ : rows_; }

  /// Appends the hits of some rows. All pointers are to the device. With no GPU this uses the
  /// calling thread alone, and several may call it.
  void Find(const kernels::Row* rows, int32 count, const kernels::HitList& found) const;

  /// As NearestDistances. The metric must be Hamming's, and there may be no keys.
  std::vector<int32> Nearest() const;

 private:
  template <class T>
  const T* Stage(const T* values, int64 count);
  template <class T>
  T* Reserve(int64 count);

  void PrepareHamming(const kernels::Hamming& metric, std::optional<int32> spare_groups);
  void PrepareLevenshtein(int32 cutoff);
  void PrepareSegments(const AlignmentRule& rule, std::optional<int32> spare_groups);
  template <class Scheme>
  void FileKeys(const KeyPlan& plan, const Scheme& scheme);
  void DrawSieve(const std::vector<uint8>& far);

  Executor executor_{Device{"SequenceDistances"}};
  SequenceAlphabet alphabet_;
  Distinct rows_;
  std::optional<Distinct> second_;
  std::vector<kernels::Bucket> buckets_;
  std::vector<Buffer> memory_;
  const uint8* row_letters_ = nullptr;
  kernels::Columns columns_{};
  std::variant<kernels::Hamming, kernels::Levenshtein, kernels::Tcrdist> metric_;
  std::variant<kernels::GroupKeys, kernels::SegmentKeys> scheme_;
  std::optional<kernels::KeyIndex> index_;
  bool sifts_ = false;
};

}  // namespace doppio::detail
