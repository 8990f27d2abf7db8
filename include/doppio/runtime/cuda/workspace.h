/// Memory that kernels talk through, with no allocation or copy to queue.
#pragma once

#include <cstring>

#include "doppio/base/types.h"

namespace doppio::detail::gpu {

/// Carries a value to another block, or to the host. Each word holds 4 of its bytes beside a
/// ticket, so the reader knows a complete value by sight, and neither side needs a fence.
struct DOPPIO_API Post {
  static constexpr int kWords = 4;

  template <class Value>
  DOPPIO_HD void Send(const Value& value, uint32 ticket) {
    uint32 parts[kWordsFor<Value>];
    memcpy(parts, &value, sizeof(Value));
    for (int i = 0; i < kWordsFor<Value>; ++i) words[i] = uint64{parts[i]} << 32 | ticket;
  }

  /// Whether it has come.
  template <class Value>
  DOPPIO_HD bool Read(uint32 ticket, Value* value) const {
    uint32 parts[kWordsFor<Value>];
    bool complete = true;
    for (int i = 0; i < kWordsFor<Value>; ++i) {
      const uint64 word = words[i];
      parts[i] = static_cast<uint32>(word >> 32);
      complete &= static_cast<uint32>(word) == ticket;
    }
    memcpy(value, parts, sizeof(Value));
    return complete;
  }

  /// As much as such a value takes; by default all.
  template <class Value = uint32[kWords]>
  DOPPIO_HD void Clear() {
    for (int i = 0; i < kWordsFor<Value>; ++i) words[i] = 0;
  }

  template <class Value>
  static constexpr int kWordsFor = sizeof(Value) / (sizeof(uint32));

  volatile uint64 words[kWords];
};

/// For the blocks of one kernel, which leave it all zero. A thread's kernels run in order, so one
/// serves them all; a recording has its own.
struct DOPPIO_API Workspace {
  static constexpr int32 kMaxBlocks = 4096;

  /// On the GPU.
  static Workspace* Current();

  Post posts[2][kMaxBlocks];
  uint32 departures;
};

/// A post in host memory. The host sees a value there sooner than CUDA would report the kernel
/// done.
struct DOPPIO_API Mailbox {
  /// The calling thread's, emptied.
  static Mailbox Open();

  template <class Value>
  Value Receive() const {
    Value value;
    for (int64 tries = 0; !post->Read(kTicket, &value); ++tries) Pause(tries);
    return value;
  }

  static constexpr uint32 kTicket = 1;

  Post* post = nullptr;

 private:
  static void Pause(int64 tries);
};

}  // namespace doppio::detail::gpu
