/// Adding to listed elements, with no atomics: a sort brings equal targets together, and one
/// thread adds them up in the order of the list. Both functors are for ForEach along one row.
#pragma once

#include "doppio/kernels/operands.h"

namespace doppio::detail::ops {

/// Gives pair i its key for the sort, and its number.
struct NumberPairs {
  const int32* pairs;
  int64 row_step;
  uint64* keys;
  int32* indexes;
  DOPPIO_HD void operator()(int32 /*r*/, int32 i) const {
    keys[i] = pairs[2 * int64{i}] * row_step + pairs[2 * int64{i} + 1];
    indexes[i] = i;
  }
};

/// s(pair i) += alpha values[i]. `order` sorts the pairs, or is null if they are distinct.
template <class T>
struct AddToPairs {
  Strided<T> s;
  const int32* pairs;
  const T* values;
  T alpha;
  const int32* order;
  int32 count;

  DOPPIO_HD void operator()(int32 /*r*/, int32 i) const {
    if (order == nullptr) {
      *Target(i) += alpha * values[i];
      return;
    }
    T* target = Target(order[i]);
    if (i > 0 && Target(order[i - 1]) == target) return;
    T sum = *target;
    for (int32 k = i; k < count && Target(order[k]) == target; ++k) sum += alpha * values[order[k]];
    *target = sum;
  }

 private:
  DOPPIO_HD T* Target(int64 i) const { return &s(pairs[2 * i], pairs[2 * i + 1]); }
};

}  // namespace doppio::detail::ops
