/// Binary search that runs on both devices.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail::kernels {

/// The first number below `count` that passes a test which all later ones pass too, or else
/// `count`.
template <class Index, class Test>
DOPPIO_HD Index FirstWhere(Index count, Test test) {
  Index low = 0;
  while (low < count) {
    const Index middle = low + (count - low) / 2;
    if (test(middle)) {
      count = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace doppio::detail::kernels
