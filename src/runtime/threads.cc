#include "doppio/runtime/threads.h"

#include <dlfcn.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <mutex>

#include "base/check.h"
#include "base/text.h"
#include "runtime/control-groups.h"
#include "runtime/interrupt.h"

namespace doppio {
namespace {

std::atomic<int32> chosen_threads{0};
thread_local bool works_alone = false;

/// Whether this process is a fork that has run no new program since.
bool IsForked() {
  constexpr uint32 kForkedWithNoExec = 0x40;  // Linux's PF_FORKNOEXEC.
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status);
  // The flags are the seventh field after the program's name.
  const auto fields = detail::Split(std::string_view(status).substr(status.rfind(')') + 1));
  return fields.size() > 6 &&
         (detail::ParseNumber<uint32>(fields[6]).value_or(0) & kForkedWithNoExec) != 0;
}

/// Whether the process had the OpenMP library before it had this one.
bool OpenMpCameFirst() {
  const auto library_of = [](const void* address) {
    Dl_info info{};
    link_map* library = nullptr;
    dladdr1(address, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP);
    return library;
  };
  const link_map* openmp = library_of(reinterpret_cast<const void*>(&omp_get_max_threads));
  const link_map* earlier = library_of(&chosen_threads);
  while (earlier != nullptr && earlier != openmp) earlier = earlier->l_prev;
  return earlier != nullptr;
}

// OpenMP keeps a team for each thread. After a fork the team is gone, and the thread that forked,
// which is now the main one, would wait for it for ever. That team may be the host program's, from
// before this library was loaded.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it must look before any fork.
const bool kLoadedAfterFork = IsForked() && OpenMpCameFirst();
[[maybe_unused]] const int kAtFork = pthread_atfork(nullptr, nullptr, detail::WorkAlone);

/// Each thread reserves 72 MiB of addresses, for its stack and its arena in malloc. Under ulimit -v
/// the threads may take half of all.
int32 ThreadsWithinLimits() {
  rlimit space{};
  getrlimit(RLIMIT_AS, &space);
  const rlim_t fit = std::clamp<rlim_t>(space.rlim_cur / (rlim_t{144} << 20), 1, kMaxThreads);
  return std::min(static_cast<int32>(fit), detail::CoresInControlGroups());
}

int32 DefaultThreads() {
  static const int32 kMost =
      std::getenv("OMP_NUM_THREADS") != nullptr ? INT32_MAX : ThreadsWithinLimits();
  return std::min(omp_get_max_threads(), kMost);
}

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
  if (works_alone || (kLoadedAfterFork && gettid() == getpid())) return 1;
  const int32 chosen = chosen_threads.load(std::memory_order_relaxed);
  return chosen > 0 ? chosen : DefaultThreads();
}

int32 detail::AllowedCores() { return omp_get_num_procs(); }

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
