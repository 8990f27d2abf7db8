#include "doppio/runtime/threads.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

#include "doppio/base/check.h"
#include "doppio/runtime/interrupt.h"

namespace doppio {
namespace {

std::atomic<int32> chosen_threads{0};
thread_local bool works_alone = false;

// When other programs hold the cores, a team waits a whole time slice for a member that is not
// running, and small calls take many times as long as on one thread. So for a while after such a
// wait, a call works alone for one slice before it calls on the team. Times are in seconds.
constexpr double kTimeSlice = 0.004;
std::atomic<double> crowded_until{0};

void NoteWait(double start, double own_end) {
  const double now = omp_get_wtime();
  if (now - own_end > kTimeSlice / 8 + 2 * (own_end - start))
    crowded_until.store(now + std::min(20 * (now - own_end), 0.2), std::memory_order_relaxed);
}

bool StaysAlone(int64 count) { return count <= 1 || NumThreads() == 1 || omp_in_parallel() != 0; }

/// Carries the exception of the lowest index out of a team.
class FirstFailure {
 public:
  template <class Task>
  void Try(int64 index, Task task) {
    if (index > index_.load(std::memory_order_relaxed)) return;
    try {
      detail::CheckInterrupt();
      task();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (index < index_) {
        index_ = index;
        failure_ = std::current_exception();
      }
    }
  }

  void Rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::atomic<int64> index_{INT64_MAX};
};

}  // namespace

void SetNumThreads(int32 count) {
  DOPPIO_CHECK(count >= 0 && count <= kMaxThreads, "{} is not from 0 to {}", count, kMaxThreads);
  chosen_threads = count;
}

void detail::WorkAlone() { works_alone = true; }

int32 NumThreads() {
  if (works_alone) return 1;
  const int32 chosen = chosen_threads.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : omp_get_max_threads();
}

void detail::ParallelFor(int64 count, void (*run)(const void*, int64), const void* task) {
  if (StaysAlone(count)) {
    for (int64 i = 0; i < count; ++i) {
      CheckInterrupt();
      run(task, i);
    }
    return;
  }
  int64 first = 0;
  double start = omp_get_wtime();
  if (start < crowded_until.load(std::memory_order_relaxed)) {
    const double end = start + kTimeSlice;
    while (start < end) {
      run(task, first);
      if (++first == count) return;
      start = omp_get_wtime();
    }
  }
  FirstFailure failure;
  double own_end = start;
  // The team keeps its size however few the tasks, since libgomp ends the threads it leaves out.
#pragma omp parallel num_threads(NumThreads())
  {
#pragma omp for schedule(static) nowait
    for (int64 i = first; i < count; ++i) failure.Try(i, [&] { run(task, i); });
    if (omp_get_thread_num() == 0) own_end = omp_get_wtime();
  }
  NoteWait(start, own_end);
  failure.Rethrow();
}

void detail::ShareOut(int64 count, void (*run)(const void*, int32, int64), const void* task) {
  if (StaysAlone(count)) {
    for (int64 i = 0; i < count; ++i) {
      CheckInterrupt();
      run(task, 0, i);
    }
    return;
  }
  FirstFailure failure;
#pragma omp parallel for schedule(dynamic) num_threads(NumThreads())
  for (int64 i = 0; i < count; ++i) failure.Try(i, [&] { run(task, omp_get_thread_num(), i); });
  failure.Rethrow();
}

}  // namespace doppio
