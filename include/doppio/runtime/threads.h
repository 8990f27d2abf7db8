/// The number of CPU threads, and the loops that share work among them.
#pragma once

#include "doppio/base/types.h"

namespace doppio {

inline constexpr int32 kMaxThreads = 1024;

/// How many CPU threads a call may use; no result depends on it. 0, the initial setting, means
/// OMP_NUM_THREADS if that is set, and otherwise one for each core that the process may use, within
/// its CPU quota and its limit of address space. After a fork, the thread that forked works alone.
DOPPIO_API void SetNumThreads(int32 count);
DOPPIO_API int32 NumThreads();

namespace detail {

/// The cores in the process's affinity mask.
DOPPIO_API int32 AllowedCores();

/// From now on the calling thread's calls use no other: for workers that already fill the cores.
DOPPIO_API void WorkAlone();

DOPPIO_API void ParallelFor(int64 count, void (*run)(const void* task, int64 index),
                            const void* task);

/// Calls task(0) to task(count - 1), on several threads if there are several tasks. If any throw,
/// the exception of the lowest index comes out.
template <class Task>
void ParallelFor(int64 count, const Task& task) {
  ParallelFor(
      count, [](const void* erased, int64 index) { (*static_cast<const Task*>(erased))(index); },
      &task);
}

DOPPIO_API void ShareOut(int64 count, void (*run)(const void* task, int32 worker, int64 index),
                         const void* task);

/// As ParallelFor, for long tasks of uneven sizes: a thread that is free takes the next. It calls
/// task(worker, index), where `worker` is below NumThreads() and no other thread has it.
template <class Task>
void ShareOut(int64 count, const Task& task) {
  ShareOut(
      count,
      [](const void* erased, int32 worker, int64 index) {
        (*static_cast<const Task*>(erased))(worker, index);
      },
      &task);
}

}  // namespace detail
}  // namespace doppio
