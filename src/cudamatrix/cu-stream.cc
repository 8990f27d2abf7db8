#include "doppio/cudamatrix/cu-stream.h"

#include "base/check.h"
#include "runtime/gpu.h"
#include "runtime/recording.h"
#include "runtime/trace.h"

namespace doppio {

namespace gpu = detail::gpu;

CUstream_st* GetCudaStream() { return OnGpu(detail::Device{}) ? gpu::CurrentStream() : nullptr; }

CuStreamScope::CuStreamScope(CUstream_st* stream)
    : stream_(stream), switched_(OnGpu(detail::Device{})) {
  DOPPIO_CHECK(detail::Recording::Current() == nullptr,
               "a CuGraph cannot record a change of stream; replay it within the scope instead");
  if (!switched_) return;
  DOPPIO_CHECK(!gpu::IsCapturing(stream),
               "another library is capturing a graph from this stream, and that graph would not "
               "keep the memory that doppio's work uses");
  gpu::OrderAfter(stream, gpu::CurrentStream());
  previous_ = gpu::SetStream(stream);
}

CuStreamScope::~CuStreamScope() {
  if (!switched_) return;
  try {
    gpu::SetStream(previous_);
    gpu::OrderAfter(gpu::CurrentStream(), stream_);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // The GPU has a fault, which the next call will report.
  }
}

CuRange::CuRange(const std::string& name) { detail::PushRange(name.c_str()); }

CuRange::~CuRange() { detail::PopRange(); }

}  // namespace doppio
