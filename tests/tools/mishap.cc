// Preloaded into the command, this makes its surroundings fail. MISHAP has any of these words:
//   full, interrupt, kill  the write to a file numbered MISHAP_AT gets half its bytes out, and then
//                          the disk is full, or SIGINT or SIGKILL comes
//   closed                 standard output is a pipe that nobody reads
//   unprivileged           permissions hold even for root
//   nfs                    there are no nameless files
//   cublas, cusolver       that library is not installed

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdlib>
#include <cstring>

namespace {

bool Wanted(const char* word) {
  const char* words = std::getenv("MISHAP");
  return words != nullptr && std::strstr(words, word) != nullptr;
}

[[gnu::constructor]] void Start() {
  if (int ends[2]; Wanted("closed") && pipe(ends) == 0) {
    close(ends[0]);
    dup2(ends[1], STDOUT_FILENO);
  }
  if (Wanted("unprivileged")) {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    __user_cap_data_struct none[2]{};
    syscall(SYS_capset, &header, none);
  }
}

}  // namespace

// NOLINTBEGIN(readability-*, modernize-avoid-variadic-functions): these are the C library's.
extern "C" ssize_t write(int file, const void* bytes, size_t count) {
  static std::atomic<long> writes{0};
  const char* at = std::getenv("MISHAP_AT");
  struct stat status {};
  if (at == nullptr || file <= STDERR_FILENO || fstat(file, &status) != 0 ||
      !S_ISREG(status.st_mode)) {
    return syscall(SYS_write, file, bytes, count);
  }
  const long past = ++writes - std::strtol(at, nullptr, 10);
  if (past < 0) return syscall(SYS_write, file, bytes, count);
  const ssize_t done = past == 0 ? syscall(SYS_write, file, bytes, count / 2) : 0;
  if (Wanted("interrupt") && std::signal(SIGINT, SIG_DFL) != SIG_ERR) std::raise(SIGINT);
  if (Wanted("kill")) std::raise(SIGKILL);
  errno = ENOSPC;
  return done > 0 ? done : -1;
}

extern "C" int open(const char* path, int flags, ...) {
  const bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
  if (is_nameless && Wanted("nfs")) {
    errno = EOPNOTSUPP;
    return -1;
  }
  std::va_list more;
  va_start(more, flags);
  const mode_t mode = is_nameless || (flags & O_CREAT) != 0 ? va_arg(more, mode_t) : 0;
  va_end(more);
  return static_cast<int>(syscall(SYS_openat, AT_FDCWD, path, flags, mode));
}

extern "C" void* dlopen(const char* path, int flags) noexcept {
  for (const char* name : {"cublas", "cusolver"}) {
    if (path != nullptr && std::strstr(path, name) != nullptr && Wanted(name)) return nullptr;
  }
  return reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"))(path, flags);
}
// NOLINTEND(readability-*, modernize-avoid-variadic-functions)
