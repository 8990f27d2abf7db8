/// The scope around each call from Python into the library: the GIL, Ctrl-C and the CUDA stream.
#pragma once

#include <memory>
#include <optional>

#include "doppio/cudamatrix/cu-stream.h"
#include "module.h"
#include "runtime/gpu.h"
#include "runtime/interrupt.h"

namespace doppio::python {

/// The caller's cudaStream_t, where 0 is the default one; or nothing, for work on the host alone.
using Stream = std::optional<uintptr_t>;
inline constexpr Stream kOnHost = std::nullopt;
inline constexpr Stream kDefaultStream = 0;

/// While it lives, other Python threads run, Ctrl-C breaks off the library's calls, and these go to
/// the stream.
class Call {
 public:
  /// Work that takes no memory of the library's needs no order with its other streams, and so
  /// PyTorch can capture it in a graph.
  enum Memory { kTakesMemory, kCallersMemoryOnly };

  explicit Call(Stream stream, Memory memory = kTakesMemory);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

 private:
  struct Reacquire {
    void operator()(PyThreadState* state) const;
  };

  std::unique_ptr<PyThreadState, Reacquire> without_gil_{PyEval_SaveThread()};
  detail::InterruptScope interrupts_;
  std::optional<detail::gpu::DeviceScope> device_;
  std::optional<CuStreamScope> stream_;
  bool has_set_stream_ = false;
  std::optional<CUstream_st*> stream_before_;
};

/// What `work` returns within a Call.
template <class Work>
auto Run(Stream stream, Work work) {
  const Call call(stream);
  return work();
}

}  // namespace doppio::python
