/// Recording a sequence of Cu calls, to replay it with one launch.
#pragma once

#include <functional>
#include <memory>

#include "doppio/base/export.h"

namespace doppio {
namespace detail {
class Recording;
}

/// A sequence of Cu calls, recorded once and replayed for the cost of one. On a GPU it is a CUDA
/// graph; with none it behaves the same. docs/graphs.md has the rules.
class DOPPIO_API CuGraph {
 public:
  CuGraph();
  explicit CuGraph(const std::function<void()>& calls);
  CuGraph(CuGraph&& other) noexcept;
  CuGraph& operator=(CuGraph&& other) noexcept;
  ~CuGraph();

  /// Runs `calls` once. The Cu calls that this thread makes in it are checked and kept, but change
  /// no element yet. One that the host must wait for throws. After any exception the graph is as it
  /// was.
  void Record(const std::function<void()>& calls);

  /// Does the recorded work, on what the same elements hold now. Throws if there is no recording,
  /// or if an older object that it uses has since been resized or destroyed.
  void Replay();

  bool IsRecorded() const { return recording_ != nullptr; }

 private:
  std::unique_ptr<detail::Recording> recording_;
};

}  // namespace doppio
