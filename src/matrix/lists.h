/// What the bodies that take lists of indexes, or of pairs of them, share.
#pragma once

#include <bit>

#include "kernels/ops/scatter.h"
#include "kernels/sort.h"
#include "matrix/bodies.h"

namespace doppio::detail {

/// Whether a negative index has a meaning.
enum Gaps { kNoGaps, kGapsAllowed };

/// Throws unless the indexes lie below `bound`. A list on the GPU goes unchecked: looking at it
/// would make every call wait.
template <class Space>
void CheckIndexes(const char* call, Space space, const int32* indexes, int32 count, int32 bound,
                  Gaps gaps) {
  if (OnGpu(space)) return;
  RunOnCpu(space, [=] {
    for (int32 i = 0; i < count; ++i) {
      if (indexes[i] < bound && (indexes[i] >= 0 || gaps == kGapsAllowed)) continue;
      Fail("{}: index number {} is {}, which is not from 0 to {}", call, i, indexes[i], bound - 1);
    }
  });
}

/// Pairs as the engines take them, and their number.
struct PairList {
  const int32* data;
  int32 count;

  PairList(const int32* pairs, int32 pair_count) : data(pairs), count(pair_count) {}
  PairList(const Int32Pair* pairs, int32 pair_count)
      : PairList(reinterpret_cast<const int32*>(pairs), pair_count) {}
};

/// Host values where a space can read them.
template <class T>
class Staged {
 public:
  template <class Space>
  Staged(Space space, const T* values, int64 count) : data_(values) {
    if (!IsQueued(space)) return;
    buffer_ = Buffer(sizeof(T) * count, Device{});
    CopyBytes(RouteBetween(Host{}, Device{}), buffer_.As<T>(), values, sizeof(T) * count);
    data_ = buffer_.As<T>();
  }

  const T* Data() const { return data_; }

 private:
  Buffer buffer_;
  const T* data_;
};

/// The int32 indexes of the pairs, sorted by rising first * row_step + second, or by second alone
/// if row_step is 0. Equal ones keep their order. Every key is below `bound`.
template <class Space>
Buffer SortPairs(Space space, PairList pairs, int64 row_step, uint64 bound) {
  const Scratch<uint64> keys(space, {1, pairs.count});
  const Scratch<int32> indexes(space, {1, pairs.count});
  Buffer order(sizeof(int32) * pairs.count, space);
  kernels::ForEach(space,
                   ops::NumberPairs{pairs.data, row_step, keys.View().data, indexes.View().data},
                   {1, pairs.count});
  kernels::SortByKey(space, {keys.View().data, static_cast<int>(std::bit_width(bound)),
                             indexes.View().data, order.As<int32>(), pairs.count});
  return order;
}

}  // namespace doppio::detail
