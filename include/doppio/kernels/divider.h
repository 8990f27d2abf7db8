/// Fast integer division, for finding a row and a column from an index.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail {

/// Division by a number known before a launch, as a multiplication: a GPU has no integer divider.
class Divider {
 public:
  struct Result {
    int32 quotient;
    int32 remainder;
  };

  explicit Divider(int32 divisor) : inverse_(~uint64{0} / Larger(divisor, 1)), divisor_(divisor) {}

  DOPPIO_HD int32 Divisor() const { return divisor_; }

  /// For any n >= 0 whose quotient fits an int32.
  DOPPIO_HD Result Divide(int64 n) const {
#ifdef __CUDA_ARCH__
    auto quotient = static_cast<uint32>(__umul64hi(n, inverse_));
#else
    auto quotient = static_cast<uint32>(static_cast<__uint128_t>(n) * inverse_ >> 64);
#endif
    return Correct(static_cast<uint32>(n), quotient);
  }

  /// Divides in fewer steps, for an n of 32 bits.
  DOPPIO_HD Result Divide(uint32 n) const {
    return Correct(n, static_cast<uint32>(n * (inverse_ >> 32) >> 32));
  }
  DOPPIO_HD Result Divide(int32 n) const { return Divide(static_cast<uint32>(n)); }

 private:
  /// The inverse is rounded down, so the quotient is exact or one short.
  DOPPIO_HD Result Correct(uint32 n, uint32 quotient) const {
    const auto divisor = static_cast<uint32>(divisor_);
    uint32 remainder = n - quotient * divisor;
    if (remainder >= divisor) {
      ++quotient;
      remainder -= divisor;
    }
    return {static_cast<int32>(quotient), static_cast<int32>(remainder)};
  }

  uint64 inverse_;
  int32 divisor_;
};

}  // namespace doppio::detail
