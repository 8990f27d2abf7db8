#include "doppio/runtime/threads.h"

#include <omp.h>

#include <atomic>
#include <exception>
#include <mutex>

#include "doppio/base/check.h"

namespace doppio {
namespace {

std::atomic<int32> chosen_threads{0};

}  // namespace

void SetNumThreads(int32 count) {
  DOPPIO_CHECK(count >= 0 && count <= kMaxThreads, "{} is not from 0 to {}", count, kMaxThreads);
  chosen_threads = count;
}

int32 NumThreads() {
  const int32 chosen = chosen_threads.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : omp_get_max_threads();
}

void detail::ParallelFor(int64 count, void (*run)(const void*, int64), const void* task) {
  if (count <= 1 || NumThreads() == 1 || omp_in_parallel() != 0) {
    for (int64 i = 0; i < count; ++i) run(task, i);
    return;
  }
  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<int64> failed_index{count};
  // The team keeps its size however few the tasks, since libgomp ends the threads it leaves out.
#pragma omp parallel for schedule(static) num_threads(NumThreads())
  for (int64 i = 0; i < count; ++i) {
    if (i > failed_index.load(std::memory_order_relaxed)) continue;
    try {
      run(task, i);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (i < failed_index) {
        failed_index = i;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace doppio
