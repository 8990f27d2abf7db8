#include "doppio/cudamatrix/cu-graph.h"

#include "base/check.h"
#include "runtime/recording.h"
#include "runtime/trace.h"

namespace doppio {

using detail::Recording;

CuGraph::CuGraph() = default;
CuGraph::CuGraph(const std::function<void()>& calls) { Record(calls); }
CuGraph::CuGraph(CuGraph&& other) noexcept = default;
CuGraph& CuGraph::operator=(CuGraph&& other) noexcept = default;
CuGraph::~CuGraph() = default;

void CuGraph::Record(const std::function<void()>& calls) {
  DOPPIO_CHECK(Recording::Current() == nullptr, "this thread is already recording a CuGraph");
  recording_ = std::make_unique<Recording>(calls);
}

void CuGraph::Replay() {
  DOPPIO_CHECK(IsRecorded(), "the CuGraph has no recording");
  DOPPIO_CHECK(Recording::Current() == nullptr, "one CuGraph cannot record another");
  const detail::CallRange range(__func__);
  recording_->Replay();
}

}  // namespace doppio
