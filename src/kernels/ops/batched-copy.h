/// Copying a list of matrices of one shape, with ForEach.
#pragma once

#include "doppio/kernels/view.h"

namespace doppio::detail::ops {

/// Copies element i, counted row by row, of the matrix with the given number.
template <class T>
struct CopyMatrices {
  struct Ends {
    View<T> to;
    View<T> from;
  };

  const Ends* copies;

  DOPPIO_HD void operator()(int32 number, int32 i) const {
    const Ends& copy = copies[number];
    const int32 r = i / copy.to.shape.cols, c = i % copy.to.shape.cols;
    copy.to.Row(r)[c] = copy.from.Row(r)[c];
  }
};

}  // namespace doppio::detail::ops
