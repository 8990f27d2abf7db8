/// Lets an embedding program, such as Python, break off a long call.
#pragma once

#include <chrono>

#include "doppio/base/export.h"

namespace doppio::detail {

/// What a hook throws. It is no std::exception, so nothing takes it for a fault of the input.
struct DOPPIO_INTERNAL Interrupted {};

inline constexpr std::chrono::milliseconds kInterruptPeriod{50};

/// While it lives, the thread's long calls run `hook` between their steps, once in each period.
class DOPPIO_INTERNAL InterruptScope {
 public:
  explicit InterruptScope(void (*hook)());
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  void (*before_)();
};

/// `at_once` is for a wait that a signal has just broken.
void CheckInterrupt(bool at_once = false);

}  // namespace doppio::detail
