#include "doppio/runtime/space.h"

#include <atomic>

namespace doppio::detail {
namespace {

std::atomic<bool> device_on_gpu{false};

}  // namespace

bool OnGpu(Device /*space*/) { return device_on_gpu.load(std::memory_order_acquire); }

void SetDeviceOnGpu(bool on_gpu) { device_on_gpu = on_gpu; }

}  // namespace doppio::detail
