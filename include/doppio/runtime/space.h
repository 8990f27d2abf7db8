/// The tags Host and Device, which say where an object's elements live.
#pragma once

#include <atomic>

#include "doppio/base/export.h"

namespace doppio::detail {

/// Where the data of Matrix and Vector live.
struct DOPPIO_API Host {
  constexpr explicit Host(const char* /*call*/ = nullptr) {}
};

/// Where the data of the Cu classes live: on the GPU once one is selected, until then on the host.
/// The tag carries the name of the function that made it, for messages and profilers.
struct DOPPIO_API Device {
  constexpr explicit Device(const char* name = __builtin_FUNCTION()) : call(name) {}

  const char* call;
};

constexpr bool OnGpu(Host /*space*/) { return false; }
DOPPIO_API bool OnGpu(Device space);

/// Whether work on the space is done later, so that the host cannot touch its memory directly: on
/// a GPU, and while the thread records.
constexpr bool IsQueued(Host /*space*/) { return false; }
DOPPIO_API bool IsQueued(Device space);

/// Comes first in a call that hands a value to the host. Throws while the thread records.
constexpr void CheckMayWait(Host /*space*/) {}
DOPPIO_API void CheckMayWait(Device space);

/// The recordings that are being made, on any thread.
struct DOPPIO_API RecordingCount {
  static std::atomic<int> in_progress;
};

/// Tells the calling thread's recording, if it has one, that its work uses the memory at `address`.
DOPPIO_API void NoteOperand(const void* address);

/// Returns the address. Every accessor of an object's elements passes it through here, so a
/// recording learns of all the memory that it depends on.
template <class T>
constexpr T* Accessed(Host /*space*/, T* address) {
  return address;
}
template <class T>
T* Accessed(Device /*space*/, T* address) {
  if (RecordingCount::in_progress.load(std::memory_order_relaxed) > 0) NoteOperand(address);
  return address;
}

/// Decides what Device means from now on. A GPU must have been started before it is turned on.
DOPPIO_API void SetDeviceOnGpu(bool on_gpu);

}  // namespace doppio::detail
