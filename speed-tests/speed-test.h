/// What the programs that time matrix operations share: their cases and their main function.
#pragma once

#include <string>
#include <vector>

#include "measure.h"

namespace doppio::test {

/// The matrices of a measurement have this shape, and are views that start `offset` elements into
/// the rows of wider ones.
struct Layout {
  Shape shape;
  int32 offset = 0;
};

struct SpeedCase {
  /// Checks the result, throwing if it is wrong, and times the call. Returns nothing if the case
  /// has no such layout.
  using Function = std::function<std::optional<Timing>(const Layout&)>;

  std::string name;
  Function in_float;
  Function in_double;
};

/// From measure(Real{}, shape), for a case that makes whole matrices of its own. With `square` both
/// sides are the lesser.
template <class Measurer>
SpeedCase OwnCase(const std::string& name, Measurer measure, bool square = false) {
  const auto in = [=](auto zero) {
    return [=](const Layout& layout) -> std::optional<Timing> {
      const int32 side = std::min(layout.shape.rows, layout.shape.cols);
      if (layout.offset != 0) return std::nullopt;
      return measure(zero, square ? Shape{side, side} : layout.shape);
    };
  };
  return {name, in(0.0F), in(0.0)};
}

/// N(0, 1).
template <class Real>
CuMatrix<Real> RandomMatrix(int32 rows, int32 cols) {
  CuMatrix<Real> a(rows, cols, kUndefined);
  a.SetRandn();
  return a;
}

/// The whole of a speed-test program: parses the flags, and prints a line for each case, precision
/// and size. Returns the exit status.
int RunSpeedTest(int argc, char** argv, const std::vector<std::vector<SpeedCase>>& families);

}  // namespace doppio::test

/// An OwnCase whose `function` is a template on the precision.
#define OWN_CASE(name, function, ...)                        \
  ::doppio::test::OwnCase(name, [](auto zero, Shape shape) { \
    return function<decltype(zero)>(shape);                  \
  } __VA_OPT__(, ) __VA_ARGS__)
