/// Expanding a result among distinct strings to the user's full lists.
#pragma once

#include <memory>

#include "similarity/sequences/distinct.h"
#include "similarity/sequences/sparse-arrays.h"

namespace doppio::detail {

/// Gives repeated and missing strings their rows and columns back, after a search among the
/// distinct ones.
class Repeats {
 public:
  Repeats(const Distinct& rows, const Distinct& columns);

  /// How many entries that row of hits stands for.
  int64 FullSize(const SparseArrays& hits, int32 row) const;

  /// `hits` has a row for each distinct string.
  std::unique_ptr<SparseArrays> Expand(std::unique_ptr<SparseArrays> hits,
                                       const Allowance& allowance) const;

 private:
  void ExpandRow(const SparseArrays& hits, int32 row, std::vector<uint64>* scratch,
                 SparseArrays* out) const;

  const Distinct& rows_;
  /// For each column that is a first occurrence, all that have its string. Empty with no repeats.
  std::vector<int32> starts_;
  std::vector<int32> members_;
};

}  // namespace doppio::detail
