/// Arithmetic on the times of frames, which may be negative.
#pragma once

#include "doppio/base/types.h"

namespace doppio::detail {

/// The multiple of `unit` at or below the time.
template <class Integer>
Integer RoundDown(Integer time, int32 unit) {
  return time - (time % unit + unit) % unit;
}

/// The times from `first` to `last`.
struct Span {
  static constexpr int64 kFar = int64{1} << 60;
  static Span All() { return {-kFar, kFar}; }

  int64 first = kFar;
  int64 last = -kFar;

  bool IsEmpty() const { return first > last; }
  int64 Size() const { return IsEmpty() ? 0 : last - first + 1; }
  bool Has(int64 time) const { return time >= first && time <= last; }
  Span Moved(int64 start_by, int64 end_by) const {
    return IsEmpty() ? Span() : Span{first + start_by, last + end_by};
  }
  Span Within(Span other) const { return {Larger(first, other.first), Smaller(last, other.last)}; }
  /// The least span that covers both.
  Span With(Span other) const {
    if (IsEmpty() || other.IsEmpty()) return IsEmpty() ? other : *this;
    return {Smaller(first, other.first), Larger(last, other.last)};
  }
};

}  // namespace doppio::detail
