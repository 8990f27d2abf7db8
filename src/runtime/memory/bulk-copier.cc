#include "runtime/memory/bulk-copier.h"

#include <algorithm>
#include <cstring>

#include "doppio/runtime/threads.h"

namespace doppio::detail {
namespace {

constexpr size_t kBufferBytes = size_t{2} << 20;
constexpr size_t kTaskBytes = size_t{64} << 10;
constexpr size_t kWorthTouching = 16;  // Loads.

/// What fills a buffer once.
struct Load {
  struct Task {
    char* host;
    size_t at;
    size_t bytes;
  };

  void Copy(char* buffer, bool to_buffer) const {
    ParallelFor(std::ssize(tasks), [&](int64 i) {
      const auto [host, at, size] = tasks[i];
      to_buffer ? std::memcpy(buffer + at, host, size) : std::memcpy(host, buffer + at, size);
    });
  }

  /// A load's threads would otherwise all wait for the system to clear the same huge page.
  void TouchPages() const {
    for (const Task& task : tasks) {
      for (size_t at = 0; at < task.bytes; at += 4096) task.host[at] = 0;
    }
  }

  std::vector<Task> tasks;
  size_t bytes = 0;
};

std::vector<Load> CutIntoLoads(const std::vector<BulkCopier::Piece>& pieces) {
  std::vector<Load> loads;
  for (const BulkCopier::Piece& piece : pieces) {
    for (size_t done = 0; done < piece.bytes;) {
      Load& load =
          loads.empty() || loads.back().bytes == kBufferBytes ? loads.emplace_back() : loads.back();
      const size_t bytes = std::min({piece.bytes - done, kTaskBytes, kBufferBytes - load.bytes});
      load.tasks.push_back(
          {static_cast<char*>(const_cast<void*>(piece.data)) + done, load.bytes, bytes});
      done += bytes;
      load.bytes += bytes;
    }
  }
  return loads;
}

}  // namespace

BulkCopier::BulkCopier()
    : buffers_{{kBufferBytes, MemoryKind::kPinned}, {kBufferBytes, MemoryKind::kPinned}},
      copied_{gpu::NewEvent(), gpu::NewEvent()} {}

void BulkCopier::Upload(const std::vector<Piece>& pieces, void* to) {
  auto* next = static_cast<char*>(to);
  for (const Load& load : CutIntoLoads(pieces)) {
    char* buffer = buffers_[current_].As<char>();
    gpu::WaitFor(copied_[current_]);
    load.Copy(buffer, /*to_buffer=*/true);
    gpu::Copy({next, load.bytes, buffer, load.bytes, load.bytes, 1});
    gpu::QueueEvent(copied_[current_]);
    next += load.bytes;
    current_ = 1 - current_;
  }
}

void BulkCopier::Download(const void* from, const std::vector<Piece>& pieces) {
  const std::vector<Load> loads = CutIntoLoads(pieces);
  if (loads.size() >= kWorthTouching) {
    ParallelFor(std::ssize(loads), [&](int64 i) { loads[i].TouchPages(); });
  }
  // Load i is asked for while the one before it is unpacked.
  for (size_t i = 0; i <= loads.size(); ++i, current_ = 1 - current_) {
    if (i < loads.size()) {
      const size_t bytes = loads[i].bytes;
      gpu::WaitFor(copied_[current_]);  // Another stream may still be uploading from it.
      gpu::Copy({buffers_[current_].As<char>(), bytes,
                 static_cast<const char*>(from) + i * kBufferBytes, bytes, bytes, 1});
      gpu::QueueEvent(copied_[current_]);
    }
    if (i == 0) continue;
    gpu::WaitFor(copied_[1 - current_]);
    loads[i - 1].Copy(buffers_[1 - current_].As<char>(), /*to_buffer=*/false);
  }
}

}  // namespace doppio::detail
