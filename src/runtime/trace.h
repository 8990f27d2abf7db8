/// NVTX ranges, which NVIDIA's profilers show. They cost a few nanoseconds when none is attached,
/// and do nothing in a build without CUDA.
#pragma once

namespace doppio::detail {

/// In the default domain, for users.
void PushRange(const char* name);
void PopRange();

/// In the domain "doppio", around the work of one call.
class CallRange {
 public:
  explicit CallRange(const char* call);
  CallRange(const CallRange&) = delete;
  CallRange& operator=(const CallRange&) = delete;
  ~CallRange();  // NOLINT(performance-trivially-destructible): it is so only without CUDA.
};

}  // namespace doppio::detail
