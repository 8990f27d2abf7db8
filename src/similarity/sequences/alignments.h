/// The ways in which a hit can lie against a column that is cut into segments, for each metric with
/// gaps. segment-plan.h makes keys and probes of them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "kernels/similarity/sequences/levenshtein.h"
#include "kernels/similarity/sequences/tcrdist.h"

namespace doppio::detail {

/// Every hit of one length has all the cells of one of `ways`; SegmentKeys says what a cell is.
struct Alignments {
  int32 shifts;
  int32 first_shift;
  int32 shift_step;
  std::vector<uint64> ways;
};

class AlignmentRule {
 public:
  virtual ~AlignmentRule() = default;

  /// For a column of `length` letters with those bounds, and a row that is `longer` by so many.
  virtual Alignments Find(std::span<const int32> bounds, int32 length, int32 longer) const = 0;

  int32 reach = 0;   ///< the most that lengths may differ
  int32 misses = 0;  ///< the most segments that a hit of equal length may spoil
  int32 most_shifts = 1;
  int32 left_trim = 0;  ///< letters that are in no segment
  int32 right_trim = 0;
  double sieve_cost = 1;  ///< of a letter, in times Hamming's
  std::array<uint8, 128> classes{};
};

class LevenshteinRule : public AlignmentRule {
 public:
  explicit LevenshteinRule(int32 cutoff);
  Alignments Find(std::span<const int32> bounds, int32 length, int32 longer) const override;
};

/// Letters that are cheap to exchange form a class, so that a hit has only a few others.
class TcrdistRule : public AlignmentRule {
 public:
  TcrdistRule(const kernels::Tcrdist& metric, std::span<const uint16> costs);
  Alignments Find(std::span<const int32> bounds, int32 length, int32 longer) const override;

 private:
  kernels::Tcrdist metric_;
  int32 least_cost_ = 1;  ///< of letters in different classes
};

}  // namespace doppio::detail
