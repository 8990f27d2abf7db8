#include "runtime/cuda/stream.h"
#include "runtime/gpu.h"

namespace doppio::detail::gpu {
namespace {

class CudaGraph : public Graph {
 public:
  /// Destroys `graph`.
  explicit CudaGraph(cudaGraph_t graph) {
    const cudaError_t status = cudaGraphInstantiate(&ready_, graph, 0);
    cudaGraphDestroy(graph);
    Check(status, "preparing a graph");
  }
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;
  ~CudaGraph() override { cudaGraphExecDestroy(ready_); }

  void Launch() const override {
    constexpr const char* kAction = "replaying a graph";
    const DeviceScope scope;
    Check(cudaGraphLaunch(ready_, Stream()), kAction);
    AfterQueuing(kAction);
  }

 private:
  cudaGraphExec_t ready_ = nullptr;
};

}  // namespace

std::unique_ptr<Graph> Capture(const std::function<void()>& record) {
  const DeviceScope on_our_gpu;
  CaptureScope scope;
  record();
  CaptureScope::JoinBranches();
  return std::make_unique<CudaGraph>(scope.End());
}

}  // namespace doppio::detail::gpu
