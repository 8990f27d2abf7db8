#include "doppio/base/scalar-math.h"

#include <bit>

#include "base/check.h"

namespace doppio {

double LogAdd(double x, double y) {
  if (x == y) return x + M_LN2;  // Two infinities have no difference.
  return (x > y ? x : y) + Log1p(Exp(-std::abs(x - y)));
}

double LogSub(double x, double y) {
  DOPPIO_CHECK(!(y > x), "e^{} is more than e^{}, so the difference has no logarithm", y, x);
  return x == y ? kLogZeroDouble : x + Log(-std::expm1(y - x));
}

int32 RoundUpToNearestPowerOfTwo(int32 n) {
  DOPPIO_CHECK(n > 0 && n <= 1 << 30, "{} is not from 1 to 2^30", n);
  return static_cast<int32>(std::bit_ceil(static_cast<uint32>(n)));
}

bool ApproxEqual(float a, float b, float tolerance) {
  const float difference = std::abs(a - b);
  const float bound = tolerance * std::abs(a) + tolerance * std::abs(b);  // The sum may overflow.
  return a == b || (std::isfinite(difference) && difference <= bound);
}

void AssertEqual(float a, float b, float tolerance) {
  DOPPIO_CHECK(ApproxEqual(a, b, tolerance), "{} and {} differ by more than {} of their size", a, b,
               tolerance);
}

}  // namespace doppio
