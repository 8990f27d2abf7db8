#include "runtime/interrupt.h"

#include <optional>
#include <utility>

namespace doppio::detail {
namespace {

using Clock = std::chrono::steady_clock;

thread_local void (*thread_hook)() = nullptr;
thread_local std::optional<Clock::time_point> hook_due;

}  // namespace

InterruptScope::InterruptScope(void (*hook)()) : before_(std::exchange(thread_hook, hook)) {
  hook_due = Clock::now() + kInterruptPeriod;
}

InterruptScope::~InterruptScope() { thread_hook = before_; }

void CheckInterrupt(bool at_once) {
  if (thread_hook == nullptr || (!at_once && Clock::now() < hook_due)) return;
  thread_hook();
  hook_due = Clock::now() + kInterruptPeriod;
}

}  // namespace doppio::detail
