#include "doppio/runtime/memory.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "base/check.h"
#include "runtime/either-device.h"
#include "runtime/gpu.h"
#include "runtime/memory/block-cache.h"
#include "runtime/memory/free-memory.h"

namespace doppio::detail {
namespace {

Recording* RecordingFor(MemoryKind kind) {
  return IsOfDevice(kind) ? Recording::Current() : nullptr;
}

/// Joins rows that have no gaps. Returns whether there is anything to copy.
bool Simplify(Transfer* transfer) {
  auto& [to, to_pitch, from, from_pitch, row_bytes, rows] = *transfer;
  if (rows == 0 || row_bytes == 0 || to == from) return false;
  if (to_pitch == row_bytes && from_pitch == row_bytes) row_bytes *= std::exchange(rows, 1);
  return true;
}

void CopyOnHost(const Transfer& transfer) {
  const auto& [to, to_pitch, from, from_pitch, row_bytes, rows] = transfer;
  for (size_t r = 0; r < rows; ++r) {
    std::memcpy(static_cast<char*>(to) + r * to_pitch,
                static_cast<const char*>(from) + r * from_pitch, row_bytes);
  }
}

/// The transfer, with a copy of its source that lies on the device for as long as the recording.
Transfer FromSnapshot(Recording* recording, Route route, Transfer transfer) {
  void* snapshot = recording->Reserve(transfer.rows * transfer.row_bytes);
  const Recording::Pause pause;
  CopyBytes(route, {snapshot, transfer.row_bytes, transfer.from, transfer.from_pitch,
                    transfer.row_bytes, transfer.rows});
  transfer.from = snapshot;
  transfer.from_pitch = transfer.row_bytes;
  return transfer;
}

}  // namespace

void* Allocate(size_t bytes, MemoryKind kind) {
  constexpr size_t kCacheLine = 64;
  if (bytes == 0) return nullptr;
  if (kind == MemoryKind::kPinned) return gpu::AllocatePinned(bytes);
  if (kind == MemoryKind::kGpu) {
    const Recording::Pause pause;
    return gpu::Allocate(bytes);
  }
  // Huge pages spare a large matrix most of its page faults and address translations.
  constexpr size_t kHugePage = size_t{2} << 20;
  const bool huge = bytes >= 2 * kHugePage;
  void* data = nullptr;
  if (posix_memalign(&data, huge ? kHugePage : kCacheLine, bytes) != 0) {
    Fail<OutOfMemoryError>("out of host memory: asked for {} bytes, but {} are free", bytes,
                           FreeBytes(Host{}));
  }
  if (huge) madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

void Release(void* data, MemoryKind kind) noexcept {
  if (data == nullptr) return;
  if (Recording* recording = RecordingFor(kind)) {
    return recording->Keep({data, [kind](void* kept) { Release(kept, kind); }});
  }
  if (kind == MemoryKind::kPinned) return gpu::ReleasePinned(data);
  if (kind == MemoryKind::kGpu) return gpu::Release(data);
  std::free(data);
}

Buffer::Buffer(size_t bytes, MemoryKind kind) : bytes_(bytes), kind_(kind) {
  if (bytes == 0) return;
  if (Recording* recording = RecordingFor(kind)) {
    lender_ = recording->Lend(bytes);
    data_ = lender_->data_;
    return;
  }
  data_ = block_cache::Take(bytes, kind);
  if (data_ == nullptr) data_ = Allocate(bytes, kind);
}

Buffer::~Buffer() {
  if (data_ == nullptr) return;
  if (IsOfDevice(kind_) && lender_ == nullptr) Recording::NoteFreed(data_, bytes_);
  Recording* recording = RecordingFor(kind_);
  if (lender_ != nullptr) {
    if (recording != nullptr && !recording->HasLent(bytes_, lender_.get()))
      recording->Keep(lender_);
  } else if (recording != nullptr) {
    Release(data_, kind_);
  } else {
    block_cache::Give({data_, bytes_, kind_});
  }
}

void CopyBytes(Route route, Transfer transfer) {
  if (!Simplify(&transfer)) return;
  if (route.from_device && route.to_device) return QueueCopy(route.device, transfer);
  if (route.from_device) CheckMayWait(route.device);
  if (Recording* recording = Recording::Current(); recording != nullptr && route.to_device) {
    return QueueCopy(route.device, FromSnapshot(recording, route, transfer));
  }
  if (route.from_device == route.to_device || !OnGpu(route.device)) return CopyOnHost(transfer);
  QueueCopy(route.device, transfer);
  if (route.from_device || gpu::IsReadLater(transfer.from)) gpu::Wait();
}

void QueueCopy(Device space, Transfer transfer) {
  if (!Simplify(&transfer)) return;
  HandOver(
      space, [&] { gpu::Copy(transfer); }, [=] { CopyOnHost(transfer); });
}

void ZeroBytes(void* data, size_t bytes, Host /*space*/) {
  if (bytes > 0) std::memset(data, 0, bytes);
}

void ZeroBytes(void* data, size_t bytes, Device space) {
  if (bytes == 0) return;
  HandOver(
      space, [&] { gpu::Zero(data, bytes); }, [=] { ZeroBytes(data, bytes, Host{}); });
}

}  // namespace doppio::detail
