/// Kaldi's stopwatch.
#pragma once

#include <chrono>

#include "doppio/base/export.h"

namespace doppio {

/// A stopwatch that starts when it is made.
class DOPPIO_API Timer {
 public:
  void Reset() { start_ = Clock::now(); }

  /// In seconds.
  double Elapsed() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace doppio
