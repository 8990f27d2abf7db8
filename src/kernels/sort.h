/// Sorting and scanning. No list is empty.
#pragma once

#include "doppio/base/types.h"
#include "runtime/either-device.h"

namespace doppio::detail::kernels {

struct SortJob {
  const uint64* keys;
  int bits;              ///< how many a key has
  const int32* indexes;  ///< 0, 1, 2 ...
  int32* order;
  int32 count;
};

/// The bits from `first_bit` up to `end_bit` decide, and the higher ones are 0.
struct KeysJob {
  uint64* keys;  ///< are overwritten
  uint64* sorted;
  int32 count;
  int first_bit;
  int end_bit;
};

namespace cpu {
void SortByKey(const SortJob& job);
void SortKeys(const KeysJob& job);
void RunningTotals(int64* values, int32 count);
}  // namespace cpu

namespace cuda {
void SortByKey(const SortJob& job);
void SortKeys(const KeysJob& job);
void RunningTotals(int64* values, int32 count);
}  // namespace cuda

/// Writes the keys' indexes to `order` by rising key. Equal keys keep their order.
template <class Space>
void SortByKey(Space space, const SortJob& job) {
  DOPPIO_HAND_OVER(space, SortByKey(job));
}

/// Keys with the same deciding bits may come in any order. The CPU uses one thread.
template <class Space>
void SortKeys(Space space, const KeysJob& job) {
  DOPPIO_HAND_OVER(space, SortKeys(job));
}

/// Adds to each value all those before it.
template <class Space>
void RunningTotals(Space space, int64* values, int32 count) {
  DOPPIO_HAND_OVER(space, RunningTotals(values, count));
}

}  // namespace doppio::detail::kernels
