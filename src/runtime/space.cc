#include "doppio/runtime/space.h"

#include <atomic>

#include "base/check.h"
#include "doppio/runtime/hand-over.h"
#include "runtime/recording.h"

namespace doppio::detail {
namespace {

std::atomic<bool> device_on_gpu{false};

}  // namespace

std::atomic<int> RecordingCount::in_progress{0};

void NoteOperand(const void* address) {
  if (Recording* recording = Recording::Current()) recording->Operands().Add(address);
}

void RecordStep(std::function<void()> step) { Recording::Current()->AddStep(std::move(step)); }

bool OnGpu(Device /*space*/) { return device_on_gpu.load(std::memory_order_acquire); }

bool IsQueued(Device space) { return OnGpu(space) || Recording::Current() != nullptr; }

void CheckMayWait(Device space) {
  if (Recording::Current() == nullptr) return;
  std::string_view call = space.call;
  if (call.ends_with('>')) call = call.substr(0, call.find('<'));  // GCC adds template arguments.
  Fail<MustWaitError>("{}: a CuGraph cannot record this call, since the host must wait for it",
                      call);
}

void SetDeviceOnGpu(bool on_gpu) { device_on_gpu = on_gpu; }

}  // namespace doppio::detail
