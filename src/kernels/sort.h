/// Sorting and scanning. No list is empty.
#pragma once

#include "doppio/base/types.h"
#include "doppio/runtime/hand-over.h"

namespace doppio::detail::kernels {

struct SortJob {
  const uint64* keys;
  int bits;             ///< how many a key has
  const int32* places;  ///< 0, 1, 2 ...
  int32* order;
  int32 count;
};

namespace cpu {
void SortByKey(const SortJob& job);
void RunningTotals(int64* values, int32 count);
}  // namespace cpu

namespace cuda {
void SortByKey(const SortJob& job);
void RunningTotals(int64* values, int32 count);
}  // namespace cuda

/// Writes the places to `order` by rising key. Equal keys keep their order.
template <class Space>
void SortByKey(Space space, const SortJob& job) {
  DOPPIO_HAND_OVER(space, SortByKey(job));
}

/// Adds to each value all those before it.
template <class Space>
void RunningTotals(Space space, int64* values, int32 count) {
  DOPPIO_HAND_OVER(space, RunningTotals(values, count));
}

}  // namespace doppio::detail::kernels
