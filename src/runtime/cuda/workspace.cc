#include "doppio/runtime/cuda/workspace.h"

#include "doppio/base/timer.h"
#include "doppio/runtime/gpu.h"
#include "doppio/runtime/recording.h"

namespace doppio::detail::gpu {

Workspace* Workspace::Current() {
  if (Recording* recording = Recording::Current()) {
    return static_cast<Workspace*>(recording->Fixture(Recording::kForKernels, sizeof(Workspace)));
  }
  thread_local const Buffer kOwn = [] {
    Buffer buffer(sizeof(Workspace), MemoryKind::kGpu);
    Zero(buffer.As<void>(), sizeof(Workspace));
    return buffer;
  }();
  return kOwn.As<Workspace>();
}

Mailbox Mailbox::Open() {
  thread_local const Buffer kMemory(kWords * sizeof(uint64), MemoryKind::kPinned);
  const Mailbox box{kMemory.As<uint64>(), static_cast<uint32>(*kMemory.As<uint64>()) + 1};
  box.words[1] = box.words[0];  // They may differ when the memory is new.
  return box;
}

uint64 Mailbox::Receive() const {
  constexpr double kSpinSeconds = 0.001;
  for (const Timer timer;;) {
    const uint64 low = words[0];
    const uint64 high = words[1];
    if (static_cast<uint32>(low) == ticket && static_cast<uint32>(high) == ticket) {
      return low >> 32 | high >> 32 << 32;
    }
    if (timer.Elapsed() > kSpinSeconds) Wait();  // Which also reports a fault.
  }
}

}  // namespace doppio::detail::gpu
