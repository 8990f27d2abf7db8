#include "doppio/runtime/cuda/scalar-slot.h"

#include "doppio/runtime/cuda/context.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail::gpu {
namespace {

class OwnedSlot {
 public:
  OwnedSlot() {
    ZeroBytes(slot_.arrivals, sizeof(uint32), /*on_gpu=*/true);
    Check(cudaHostAlloc(&slot_.result, ScalarSlot::kMaxBytes, cudaHostAllocMapped),
          "mapping host memory");
  }
  OwnedSlot(const OwnedSlot&) = delete;
  OwnedSlot& operator=(const OwnedSlot&) = delete;
  ~OwnedSlot() { cudaFreeHost(slot_.result); }

  const ScalarSlot& Get() const { return slot_; }

 private:
  Buffer partials_{size_t{ScalarSlot::kMaxPartials} * ScalarSlot::kMaxBytes, /*on_gpu=*/true};
  Buffer arrivals_{sizeof(uint32), /*on_gpu=*/true};
  ScalarSlot slot_{nullptr, partials_.As<void>(), arrivals_.As<uint32>()};
};

}  // namespace

const ScalarSlot& ScalarSlot::OfThisThread() {
  thread_local const OwnedSlot kSlot;
  return kSlot.Get();
}

}  // namespace doppio::detail::gpu
