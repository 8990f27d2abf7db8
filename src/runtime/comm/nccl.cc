#include "runtime/comm/nccl.h"

#include <nccl.h>
#include <thread>

#include "base/check.h"
#include "doppio/base/timer.h"
#include "runtime/cuda/library.h"

namespace doppio::detail::gpu {
namespace {

const Library& Nccl() {
  static const Library kLibrary("nccl", NCCL_MAJOR);
  return kLibrary;
}

void CheckNccl(ncclResult_t status, const char* action) {
  if (status == ncclSuccess || status == ncclInProgress) return;
  Fail("NCCL failed while {}: {}: {}", action, DOPPIO_FROM(Nccl(), ncclGetErrorString)(status),
       DOPPIO_FROM(Nccl(), ncclGetLastError)(nullptr));
}

/// Its calls do not block, since a blocking one waits for ever if another rank has failed.
class NcclRing : public Ring {
 public:
  NcclRing(const std::string& id, int32 rank, int32 size) {
    constexpr const char* kAction = "joining the other GPUs";
    ncclUniqueId unique{};
    id.copy(unique.internal, sizeof(unique.internal));
    const DeviceScope scope;
    cudaStream_t stream = nullptr;
    Check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), kAction);
    stream_.reset(stream);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclComm_t all = nullptr;
    const ncclResult_t status =
        DOPPIO_FROM(Nccl(), ncclCommInitRankConfig)(&all, size, unique, rank, &config);
    all_.reset(all);
    CheckNccl(status, kAction);
    Await(kAction, kPatience);
  }

  void Sum(const float* from, float* to, int32 count, std::optional<double> seconds) override {
    constexpr const char* kAction = "summing over the GPUs";
    const DeviceScope scope;
    Wait();
    CheckNccl(DOPPIO_FROM(Nccl(), ncclAllReduce)(from, to, count, ncclFloat, ncclSum, all_.get(),
                                                 stream_.get()),
              kAction);
    Await(kAction, seconds);
  }

 private:
  /// Waits until NCCL has queued its work, and the GPU has done that.
  void Await(const char* action, std::optional<double> seconds) const {
    for (const Timer timer;; std::this_thread::sleep_for(std::chrono::microseconds(50))) {
      ncclResult_t state = ncclSuccess;
      CheckNccl(DOPPIO_FROM(Nccl(), ncclCommGetAsyncError)(all_.get(), &state), action);
      CheckNccl(state, action);
      if (state == ncclSuccess) {
        const cudaError_t status = cudaStreamQuery(stream_.get());
        if (status != cudaErrorNotReady) return Check(status, action);
      }
      if (seconds && timer.Elapsed() > *seconds) {
        Fail("NCCL had no answer for {} s while {}", *seconds, action);
      }
    }
  }

  std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)> stream_{nullptr, cudaStreamDestroy};
  // Unlike ncclCommDestroy, it does not wait for ranks that may have failed.
  std::unique_ptr<ncclComm, decltype(&ncclCommAbort)> all_{nullptr,
                                                           DOPPIO_FROM(Nccl(), ncclCommAbort)};
};

}  // namespace

void Ring::Load() { Nccl(); }

std::string Ring::NewId() {
  ncclUniqueId id{};
  CheckNccl(DOPPIO_FROM(Nccl(), ncclGetUniqueId)(&id), "starting");
  return {id.internal, sizeof(id.internal)};
}

std::unique_ptr<Ring> Ring::Join(const std::string& id, int32 rank, int32 size) {
  return std::make_unique<NcclRing>(id, rank, size);
}

}  // namespace doppio::detail::gpu
