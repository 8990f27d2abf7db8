/// What a CuGraph keeps: recorded work, and the memory that it uses.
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
  enum Purpose { kForKernels, kForBlas };

  /// The memory that a replay needs only while it runs. Recordings that are replayed one after
  /// another, on one stream, may share it.
  struct Scratch {
    std::multimap<std::pair<int32, size_t>, std::shared_ptr<const Buffer>> lent;  ///< branch, bytes
    std::map<std::pair<int32, Purpose>, std::shared_ptr<const Buffer>> fixtures;
  };

  /// Runs `calls`, and keeps their work on the device instead of doing it. `shared` may be null.
  explicit Recording(const std::function<void()>& calls, std::shared_ptr<Scratch> shared = nullptr);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  /// Throws if memory that the work uses has been freed.
  void Replay() const;

  /// The recording that the calling thread is making, or null.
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

  /// Branches let the GPU do independent work at once. Work in one branch keeps its order. What
  /// `work` queues goes to `branch`, and also follows all that the present branch holds so far. A
  /// recording starts in branch 0, and ends when all have ended. Memory that two branches use must
  /// outlast it. Outside a recording, and on the CPU, the work is done in the order of the calls.
  static void InBranch(int32 branch, const std::function<void()>& work);
  /// What the present branch gets from now on follows all that `branch` holds so far.
  static void AwaitBranch(int32 branch);
  int32 Branch() const { return branch_; }

  /// Device memory for a Buffer. A branch's steps run in order, so once that Buffer is gone, a
  /// later one of the branch may have it.
  std::shared_ptr<const Buffer> Lend(size_t bytes);
  bool HasLent(size_t bytes, const Buffer* block) const;

  /// Device memory that serves nothing else.
  void* Reserve(size_t bytes);

  /// Zeroed device memory, which is made only once for each purpose and branch.
  void* Fixture(Purpose purpose, size_t bytes);

  /// Holds on to memory that the steps may use.
  void Keep(std::shared_ptr<const void> memory);

  /// Numbers that are new in each replay.
  RandomSource NextRandomSource();

 private:
  std::pair<int32, size_t> KindOfBlock(size_t bytes) const;

  bool shares_scratch_;
  std::shared_ptr<Scratch> scratch_;
  std::vector<std::shared_ptr<const void>> kept_;
  int32 branch_ = 0;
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
