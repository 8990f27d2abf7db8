#include "doppio/runtime/cuda/workspace.h"

#include "runtime/gpu.h"
#include "runtime/recording.h"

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
  thread_local const Buffer kMemory(sizeof(Post), MemoryKind::kPinned);
  kMemory.As<Post>()->Clear();
  return {kMemory.As<Post>()};
}

void Mailbox::Pause(int64 tries) {
  // After a millisecond or so it waits in the usual way, which also reports a fault.
  constexpr int64 kMaxSpins = 500'000;
  if (tries > kMaxSpins) Wait();
}

}  // namespace doppio::detail::gpu
