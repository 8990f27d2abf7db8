/// Every time is the median of 5 batches of calls, each batch between two synchronisations, after a
/// warm-up.
#pragma once

#include "table/op-case.h"

namespace doppio::test {

/// Bytes a second, read plus written, for a plain copy of 256 MiB where the Cu classes live.
double MeasureCopyRate();

/// Seconds for a kernel that does nothing.
double MeasureEmptyLaunch();

/// Random values of either sign and a magnitude near 1. Calls that multiply in place can be
/// repeated on them without reaching zeros or denormals, which run at other speeds.
struct RandomValues {
  explicit RandomValues(int32 count);

  Vector<double> signed_values;  ///< each is also a float
  Vector<double> magnitudes;
};

/// How many of them the given problem needs.
int64 ValuesNeeded(const OpCase& op, const Size& size);

template <class Real>
class Bench {
 public:
  explicit Bench(const RandomValues& values);

  /// Seconds a call. Throws if a sample of the result differs from the case's formula.
  double Measure(const OpCase& op, const Size& size) const;

 private:
  const RandomValues& values_;
  CuVector<Real> signed_values_;
  CuVector<Real> magnitudes_;
};

}  // namespace doppio::test
