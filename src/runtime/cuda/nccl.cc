#include "doppio/runtime/nccl.h"

#include <nccl.h>

#include "doppio/runtime/cuda/library.h"

namespace doppio::detail::gpu {
namespace {

const Library& Nccl() {
  static const Library kLibrary("nccl", NCCL_MAJOR);
  return kLibrary;
}

class NcclRing : public Ring {
 public:
  NcclRing(const std::string& id, int32 rank, int32 size) {
    ncclUniqueId unique{};
    id.copy(unique.internal, sizeof(unique.internal));
    CurrentDevice();
    Nccl().Check(DOPPIO_FROM(Nccl(), ncclCommInitRank)(&all_, size, unique, rank),
                 "joining the other GPUs");
  }
  NcclRing(const NcclRing&) = delete;
  NcclRing& operator=(const NcclRing&) = delete;
  // Unlike ncclCommDestroy, it does not wait for ranks that may have failed.
  ~NcclRing() override { abort_(all_); }

  void Sum(float* values, int32 count) override {
    Nccl().Check(DOPPIO_FROM(Nccl(), ncclAllReduce)(values, values, count, ncclFloat, ncclSum, all_,
                                                    Stream()),
                 "summing over the GPUs");
  }

 private:
  decltype(ncclCommAbort)* abort_ = DOPPIO_FROM(Nccl(), ncclCommAbort);
  ncclComm_t all_ = nullptr;
};

}  // namespace

void Ring::Load() { Nccl(); }

std::string Ring::NewId() {
  ncclUniqueId id{};
  Nccl().Check(DOPPIO_FROM(Nccl(), ncclGetUniqueId)(&id), "starting NCCL");
  return {id.internal, sizeof(id.internal)};
}

std::unique_ptr<Ring> Ring::Join(const std::string& id, int32 rank, int32 size) {
  return std::make_unique<NcclRing>(id, rank, size);
}

}  // namespace doppio::detail::gpu
