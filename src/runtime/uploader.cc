#include "doppio/runtime/uploader.h"

#include <algorithm>
#include <cstring>

#include "doppio/runtime/threads.h"

namespace doppio::detail {

Uploader::Uploader()
    : buffers_{{kBufferBytes, MemoryKind::kPinned}, {kBufferBytes, MemoryKind::kPinned}},
      sent_{gpu::NewEvent(), gpu::NewEvent()} {}

void Uploader::Upload(const std::vector<Piece>& pieces, void* to) {
  struct Task {
    const char* from;
    size_t at;
    size_t bytes;
  };
  std::vector<Task> tasks;
  size_t filled = 0;
  auto* next = static_cast<char*>(to);
  const auto send = [&] {
    char* buffer = buffers_[turn_].As<char>();
    gpu::WaitFor(sent_[turn_]);
    ParallelFor(std::ssize(tasks),
                [&](int64 i) { std::memcpy(buffer + tasks[i].at, tasks[i].from, tasks[i].bytes); });
    gpu::Copy({next, filled, buffer, filled, filled, 1});
    gpu::QueueEvent(sent_[turn_]);
    next += std::exchange(filled, 0);
    tasks.clear();
    turn_ = 1 - turn_;
  };
  for (const Piece& piece : pieces) {
    for (size_t done = 0; done < piece.bytes;) {
      const size_t bytes = std::min({piece.bytes - done, kTaskBytes, kBufferBytes - filled});
      tasks.push_back({static_cast<const char*>(piece.data) + done, filled, bytes});
      done += bytes;
      filled += bytes;
      if (filled == kBufferBytes) send();
    }
  }
  if (filled > 0) send();
}

}  // namespace doppio::detail
