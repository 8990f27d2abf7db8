/// Choosing the keys of a Hamming search.
#pragma once

#include <optional>

#include "kernels/similarity/sequences/group-keys.h"
#include "similarity/sequences/distinct.h"
#include "similarity/sequences/key-plan.h"

namespace doppio::detail {

struct GroupPlan : KeyPlan {
  /// Takes for each length what promises to be quickest, by a sample of its pairs. With
  /// `spare_groups`, there are instead so many more groups than mismatches, wherever that can be.
  GroupPlan(const Distinct& rows, const Distinct& columns, const kernels::Hamming& metric,
            std::optional<int32> spare_groups);

  std::vector<uint64> masks;  ///< as in GroupKeys
};

}  // namespace doppio::detail
