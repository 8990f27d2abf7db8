/// Notices when memory that a recording uses, but does not own, is freed.
#pragma once

#include <atomic>
#include <cstddef>

namespace doppio::detail {

class OperandWatch {
 public:
  OperandWatch() = default;
  OperandWatch(const OperandWatch&) = delete;
  OperandWatch& operator=(const OperandWatch&) = delete;
  ~OperandWatch();

  void Add(const void* address);
  bool HasLostOne() const { return has_lost_one_; }

  /// Tells every watch but `spared` that this memory is no longer its owner's.
  static void NoteFreed(const void* data, size_t bytes, const OperandWatch* spared);

 private:
  std::atomic<bool> has_lost_one_{false};
};

}  // namespace doppio::detail
