#include "call.h"

#include <unistd.h>

namespace doppio::python {
namespace {

/// A handler's exception stays set, for Python to raise once the call has unwound.
void RunSignalHandlers() {
  if (gettid() != getpid()) return;  // Only the main thread has them.
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw detail::Interrupted();
}

}  // namespace

void Call::Reacquire::operator()(PyThreadState* state) const {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // Python is exiting, and ends this daemon thread by unwinding it, which would abort.
    while (true) pause();
  }
}

Call::Call(Stream stream, Memory memory) : interrupts_(RunSignalHandlers) {
  if (!stream || !OnGpu(detail::Device{})) return;
  device_.emplace();
  if (*stream == 0) return;
  auto* own = reinterpret_cast<CUstream_st*>(*stream);  // NOLINT(performance-no-int-to-ptr)
  has_set_stream_ = memory == kCallersMemoryOnly;
  if (has_set_stream_) {
    stream_before_ = detail::gpu::SetStream(own);
  } else {
    stream_.emplace(own);
  }
}

Call::~Call() {
  if (has_set_stream_) detail::gpu::SetStream(stream_before_);
}

}  // namespace doppio::python
