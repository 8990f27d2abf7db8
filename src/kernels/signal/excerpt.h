/// The view of a signal that the signal kernels read.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail::kernels {

/// Some zeros, and then samples times a gain. Signals are shifted, cut and scaled with no copy.
struct Excerpt {
  const double* data = nullptr;
  int32 length = 0;  ///< with the zeros
  int32 zeros = 0;
  double gain = 1;

  /// 0 past the end. With a narrower index, GCC would not vectorise a loop around it.
  DOPPIO_HD double At(int64 n) const {
    double sample = 0;
    if (n >= zeros && n < length) sample = data[n - zeros];
    return sample * gain;
  }

  DOPPIO_HD Excerpt Cut(int32 begin, int32 end) const {
    const int32 count = end - begin;
    return {data + Larger(begin - zeros, 0), count, Smaller(Larger(zeros - begin, 0), count), gain};
  }

  /// With `lag` zeros in front, or without its first -lag samples.
  Excerpt Shifted(int32 lag) const {
    if (lag < 0) return Cut(Smaller(-lag, length), length);
    return {data, length + lag, zeros + lag, gain};
  }
};

}  // namespace doppio::detail::kernels
