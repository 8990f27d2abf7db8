#include "kernels/cpu/serial-blas.h"

#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <condition_variable>
#include <cstring>
#include <mutex>

#include "base/check.h"
#include "doppio/runtime/threads.h"

namespace doppio::detail::kernels::cpu {
namespace {

/// OpenBLAS maps 128 MiB for each caller, and for each of its own threads, which has a stack too.
constexpr size_t kBufferBytes = size_t{140} << 20;

bool IsMemoryLimited() {
  rlimit space{}, data{};
  getrlimit(RLIMIT_AS, &space);
  getrlimit(RLIMIT_DATA, &data);
  return space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

bool HasMemoryFor(int buffers) {
  const size_t bytes = buffers * kBufferBytes;
  void* trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/// A wheel's own, then on the loader's path, then where the build found it. Null if there is none.
void* Open() {
  for (const char* file : {"$ORIGIN/libdoppio-blas.so", "libopenblas.so.0", DOPPIO_BLAS_LIBRARY}) {
    if (void* library = dlopen(file, RTLD_LAZY | RTLD_LOCAL)) return library;
  }
  return nullptr;
}

/// OpenBLAS starts a thread for each further core that the loading thread may run on.
void* OpenWithoutThreads() {
  cpu_set_t all{}, one{};
  sched_getaffinity(0, sizeof(all), &all);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof(one), &one);
  void* library = Open();
  sched_setaffinity(0, sizeof(all), &all);
  return library;
}

[[noreturn]] void FailForMemory() {
  Fail<OutOfMemoryError>(
      "out of host memory: OpenBLAS needs {} MiB more than the limit of ulimit -v or -d leaves",
      kBufferBytes >> 20);
}

void* Load() {
  const bool is_limited = IsMemoryLimited();
  if (is_limited && !HasMemoryFor(1)) FailForMemory();
  // The threads serve only the host program, so they may not take most of a limit.
  void* library = is_limited && !HasMemoryFor(4 * AllowedCores()) ? OpenWithoutThreads() : Open();
  if (library != nullptr) return library;
  Fail("cannot load libopenblas.so.0; install OpenBLAS, or add its folder to LD_LIBRARY_PATH");
}

/// A build with no threads has no locks either. The others have two buffers for each of
/// MAX_THREADS, of which their own threads and the host program may hold most.
int MaxCallers() {
  constexpr const char* kKey = "MAX_THREADS=";
  const char* stated = std::strstr(DOPPIO_BLAS(openblas_get_config)(), kKey);
  if (stated == nullptr || DOPPIO_BLAS(openblas_get_parallel)() == OPENBLAS_SEQUENTIAL) return 1;
  return Larger(static_cast<int>(std::strtol(stated + std::strlen(kKey), nullptr, 10)) / 2, 1);
}

/// Counts the threads that are in OpenBLAS.
class Gate {
 public:
  static Gate& Get() {
    static Gate* gate = [] {
      auto* first = new Gate();
      // The callers and the holder of the mutex do not come along into a forked process.
      pthread_atfork(nullptr, nullptr, [] { gate = new Gate(); });
      return first;
    }();
    return *gate;
  }

  void Enter() {
    std::unique_lock lock(mutex_);
    while (callers_ == max_callers_ || (is_limited_ && !HasMemoryFor(callers_ + 1))) {
      if (callers_ == 0) FailForMemory();
      left_.wait(lock);
    }
    if (callers_++ > 0 || !has_own_threads_) return;
    host_threads_ = DOPPIO_BLAS(openblas_get_num_threads)();
    if (host_threads_ > 1) set_threads_(1);
  }

  void Leave() {
    const std::lock_guard lock(mutex_);
    if (--callers_ == 0 && host_threads_ > 1) set_threads_(host_threads_);
    left_.notify_all();
  }

 private:
  int max_callers_ = MaxCallers();
  bool has_own_threads_ = DOPPIO_BLAS(openblas_get_parallel)() == OPENBLAS_THREAD;
  bool is_limited_ = IsMemoryLimited();
  decltype(openblas_set_num_threads)* set_threads_ = DOPPIO_BLAS(openblas_set_num_threads);
  std::mutex mutex_;
  std::condition_variable left_;
  int callers_ = 0;
  int host_threads_ = 1;
};

}  // namespace

void* FindInBlas(const char* symbol) {
  static void* const kLibrary = Load();
  void* function = dlsym(kLibrary, symbol);
  if (function == nullptr) Fail("the installed OpenBLAS lacks {}", symbol);
  return function;
}

SerialBlas::SerialBlas() : openmp_threads_(omp_get_max_threads()) {
  Gate::Get().Enter();
  omp_set_num_threads(1);  // What an OpenMP build of it goes by.
}

SerialBlas::~SerialBlas() {  // NOLINT(bugprone-exception-escape): the gate exists by now.
  omp_set_num_threads(openmp_threads_);
  Gate::Get().Leave();
}

}  // namespace doppio::detail::kernels::cpu
