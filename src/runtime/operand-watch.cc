#include "runtime/operand-watch.h"

#include <cstdint>
#include <mutex>
#include <set>

namespace doppio::detail {
namespace {

struct Watched {
  /// It is never destroyed, since static objects free memory to the very end.
  static Watched& All() {
    static auto* const kAll = new Watched();
    return *kAll;
  }

  std::mutex mutex;
  std::set<std::pair<uintptr_t, OperandWatch*>> addresses;
  std::atomic<bool> is_empty{true};  ///< so that a program with no graphs takes no lock
};

}  // namespace

OperandWatch::~OperandWatch() {
  Watched& all = Watched::All();
  const std::lock_guard lock(all.mutex);
  std::erase_if(all.addresses, [this](const auto& entry) { return entry.second == this; });
  all.is_empty = all.addresses.empty();
}

void OperandWatch::Add(const void* address) {
  Watched& all = Watched::All();
  const std::lock_guard lock(all.mutex);
  all.addresses.emplace(reinterpret_cast<uintptr_t>(address), this);
  all.is_empty = false;
}

void OperandWatch::NoteFreed(const void* data, size_t bytes, const OperandWatch* spared) {
  Watched& all = Watched::All();
  if (all.is_empty.load(std::memory_order_relaxed)) return;
  const auto first = reinterpret_cast<uintptr_t>(data);
  const std::lock_guard lock(all.mutex);
  for (auto it = all.addresses.lower_bound({first, nullptr});
       it != all.addresses.end() && it->first < first + bytes; ++it) {
    if (it->second != spared) it->second->has_lost_one_ = true;
  }
}

}  // namespace doppio::detail
