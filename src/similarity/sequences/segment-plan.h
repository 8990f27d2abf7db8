/// Choosing the keys of a search by a metric with gaps.
#pragma once

#include <optional>

#include "kernels/similarity/sequences/segment-keys.h"
#include "similarity/sequences/alignments.h"
#include "similarity/sequences/distinct.h"
#include "similarity/sequences/key-plan.h"

namespace doppio::detail {

/// The tables of SegmentKeys, on the host.
struct SegmentTables {
  std::vector<kernels::SegmentKeys::Cut> cuts;
  std::vector<kernels::SegmentKeys::ProbeList> lists;
  std::vector<kernels::SegmentKeys::Probe> probes;
};

struct SegmentPlan : KeyPlan {
  /// Takes for each length what promises to be quickest, by a search among samples. With
  /// `spare_groups`, there are instead so many more segments than misses, wherever that can be.
  SegmentPlan(const Distinct& rows, const Distinct& columns, const AlignmentRule& rule,
              std::optional<int32> spare_groups);

  SegmentTables tables;
};

}  // namespace doppio::detail
