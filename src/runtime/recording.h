#pragma once

#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "doppio/base/random.h"
#include "doppio/runtime/memory.h"
#include "runtime/operand-watch.h"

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

  /// Throws if memory that the work uses has been freed.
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

  OperandWatch& Operands() { return operands_; }
  /// Tells the recordings that device memory is let go. The calling thread's own will keep it.
  static void NoteFreed(const void* data, size_t bytes);

  void AddStep(std::function<void()> step);

  /// Lanes let the GPU do independent work at once. Work in one lane keeps its order. What `work`
  /// queues goes to `lane`, and also follows all that the present lane holds so far. A recording
  /// starts in lane 0, and ends when all have ended. Memory that two lanes use must outlast it.
  /// Outside a recording, and on the CPU, the work is done in the order of the calls.
  static void InLane(int32 lane, const std::function<void()>& work);
  /// What the present lane gets from now on follows all that `lane` holds so far.
  static void AwaitLane(int32 lane);
  int32 Lane() const { return lane_; }

  /// Device memory for a Buffer. A lane's steps run in order, so once that Buffer is gone, a later
  /// one of the lane may have it.
  std::shared_ptr<const Buffer> Lend(size_t bytes);
  bool HasLent(size_t bytes, const Buffer* block) const;

  /// Device memory that serves nothing else.
  void* Reserve(size_t bytes);

  /// The same, zeroed, and made only once for each purpose and lane.
  enum Purpose { kForKernels, kForBlas };
  void* Fixture(Purpose purpose, size_t bytes);

  /// Holds on to memory that the steps may use.
  void Keep(std::shared_ptr<const void> memory);

  /// Numbers that are new in each replay.
  RandomSource NextRandomSource();

 private:
  std::multimap<std::pair<int32, size_t>, std::shared_ptr<const Buffer>> lent_;  ///< lane, bytes
  std::vector<std::shared_ptr<const void>> kept_;
  std::map<std::pair<int32, Purpose>, void*> fixtures_;
  int32 lane_ = 0;
  RandomStream* random_origin_ = nullptr;  ///< on the device
  uint64 random_fills_ = 0;
  std::vector<std::function<void()>> steps_;
  std::unique_ptr<gpu::Graph> graph_;
  OperandWatch operands_;
};

/// The numbers for a fill in that space.
inline RandomSource NextRandomSource(Host /*space*/) { return {NextRandomStream()}; }
RandomSource NextRandomSource(Device space);

}  // namespace doppio::detail
