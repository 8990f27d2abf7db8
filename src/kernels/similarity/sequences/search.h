/// The engines that find the columns near each row: Sift for the buckets that have no keys, with
/// any metric, and Join for those that have. On the CPU each runs on the calling thread alone.
#pragma once

#include "kernels/similarity/sequences/group-keys.h"
#include "kernels/similarity/sequences/levenshtein.h"
#include "kernels/similarity/sequences/segment-keys.h"
#include "kernels/similarity/sequences/sieve.h"
#include "kernels/similarity/sequences/tcrdist.h"

namespace doppio::detail::kernels {

struct SiftEngine {};
struct JoinEngine {};

struct Search {
  Rows rows;
  Columns columns;
  HitList found;
};

/// Ops of ForEach, over one row, which turn sorted hits into the arrays of a CSR matrix.
struct UnpackHits {
  HitList list;
  int32* columns;
  uint16* values;

  DOPPIO_HD void operator()(int32 /*r*/, int32 i) const {
    columns[i] = list.ColumnOf(list.hits[i]);
    values[i] = static_cast<uint16>(list.hits[i]);
  }
};

struct FindRowEnds {
  HitList list;
  int64 count;
  int64 before;  ///< the entries of earlier lists
  int64* ends;

  DOPPIO_HD void operator()(int32 /*r*/, int32 row) const {
    const uint64 next = list.Pack(row + 1, 0, 0);
    ends[row] = before + FirstWhere(count, [&](int64 i) { return list.hits[i] >= next; });
  }
};

}  // namespace doppio::detail::kernels
