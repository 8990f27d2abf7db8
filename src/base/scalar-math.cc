#include "doppio/base/scalar-math.h"

#include "base/check.h"

namespace doppio {

double LogAdd(double x, double y) {
  if (x == y) return x + M_LN2;  // Two infinities have no difference.
  return (x > y ? x : y) + Log1p(Exp(-std::abs(x - y)));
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
