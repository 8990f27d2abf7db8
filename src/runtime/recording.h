#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "doppio/base/random.h"
#include "doppio/runtime/memory.h"

namespace doppio::detail {
namespace gpu {
class Graph;
}

/// The device's work of a sequence of calls, and the memory that the work needs. On a GPU it is a
/// CUDA graph; on the CPU, a list of steps.
class Recording {
 public:
  /// Runs `calls`, and keeps their work on the device instead of doing it.
  explicit Recording(const std::function<void()>& calls);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  void Replay() const;

  /// The one that the calling thread is making, or null.
  static Recording* Current();

  /// While it lives, the thread's work is done as if no recording were being made.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    Recording* paused_;
  };

  void AddStep(std::function<void()> step);

  /// Device memory for a Buffer. The steps run in order, so once that Buffer is gone, a later one
  /// may have it.
  std::shared_ptr<const Buffer> Lend(size_t bytes);
  bool HasLent(size_t bytes, const Buffer* block) const;

  /// Device memory that serves nothing else.
  void* Reserve(size_t bytes);

  /// The same, zeroed, and made only once for each purpose.
  enum Purpose { kForRandomFills, kForKernels, kForBlas, kPurposes };
  void* Fixture(Purpose purpose, size_t bytes);

  /// Holds on to memory that the steps may use.
  void Keep(std::shared_ptr<const void> memory);

  /// Numbers that are new in each replay.
  RandomSource NextRandomSource();

 private:
  std::multimap<size_t, std::shared_ptr<const Buffer>> lent_;
  std::vector<std::shared_ptr<const void>> kept_;
  std::array<void*, kPurposes> fixtures_ = {};
  uint64 random_fills_ = 0;
  std::vector<std::function<void()>> steps_;
  std::unique_ptr<gpu::Graph> graph_;
};

/// The numbers for a fill in that space.
inline RandomSource NextRandomSource(Host /*space*/) { return {NextRandomStream()}; }
RandomSource NextRandomSource(Device space);

}  // namespace doppio::detail
