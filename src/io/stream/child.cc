#include "io/stream/child.h"

#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>
#include <set>

#include "base/check.h"

namespace doppio::detail {

namespace {

/// Our ends of the programs' pipes. A forked process must let go of them, or a program would never
/// see its pipe close, and the parent would wait for it for ever.
class OpenPipes {
 public:
  static OpenPipes& Get() {
    static auto* const kPipes = new OpenPipes();
    return *kPipes;
  }

  /// Returns our end, and then the program's.
  std::pair<FileDescriptor, FileDescriptor> Open(Child::Direction direction) {
    const std::lock_guard lock(mutex_);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) Fail("cannot make a pipe: {}", std::strerror(errno));
    if (direction == Child::kFeed) std::swap(ends[0], ends[1]);
    numbers_.insert(ends[0]);
    return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
  }

  void Close(FileDescriptor* end) {
    const std::lock_guard lock(mutex_);
    numbers_.erase(end->Number());
    end->Close();
  }

 private:
  OpenPipes() {
    pthread_atfork([] { Get().mutex_.lock(); }, [] { Get().mutex_.unlock(); },
                   [] { Get().LetGoAfterFork(); });
  }

  /// The numbers stay taken, since the copies of their FileDescriptors will close them.
  void LetGoAfterFork() {
    const FileDescriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
    for (const int number : numbers_) dup3(nothing.Number(), number, O_CLOEXEC);
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::set<int> numbers_;
};

/// With SIGCHLD ignored the system throws exit statuses away, and a handler may take them first.
bool WaitGivesStatus() {
  struct sigaction action {};
  sigaction(SIGCHLD, nullptr, &action);
  return action.sa_handler == SIG_DFL && (action.sa_flags & SA_NOCLDWAIT) == 0;
}

std::string DescribeExit(int status) {
  return status == 0 ? "" : fmt::format("exited with status {}", status);
}

}  // namespace

int FileDescriptor::Close() {
  return number_ < 0 || close(std::exchange(number_, -1)) == 0 ? 0 : errno;
}

void Maker::Check() const {
  if (!IsThisProcess()) Fail("it was opened before a fork, and only that process may use it");
}

Child::Child(const std::vector<std::string>& words, Direction direction) {
  FileDescriptor other_end, reporting_end;
  std::tie(pipe_, other_end) = OpenPipes::Get().Open(direction);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, other_end.Number(),
                                   direction == kFeed ? STDIN_FILENO : STDOUT_FILENO);
  std::vector<const char*> arguments;
  if (int ends[2]; !WaitGivesStatus() && pipe2(ends, O_CLOEXEC) == 0) {
    // A shell waits for the program in our place. It does not interpret the words.
    arguments = {"/bin/sh", "-c", R"("$@" 9>&-; echo $? >&9)", "sh"};
    report_ = FileDescriptor(ends[0]);
    reporting_end = FileDescriptor(ends[1]);
    posix_spawn_file_actions_adddup2(&actions, ends[1], 9);
  }
  for (const std::string& word : words) arguments.push_back(word.c_str());
  arguments.push_back(nullptr);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t as_usual;
  sigemptyset(&as_usual);
  sigaddset(&as_usual, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &as_usual);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawnp(&process_, arguments[0], &actions, &attributes,
                                 const_cast<char**>(arguments.data()), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return;
  OpenPipes::Get().Close(&pipe_);
  Fail("cannot run {}: {}", words[0], std::strerror(error));
}

std::string Child::Wait() {
  OpenPipes::Get().Close(&pipe_);
  const pid_t process = std::exchange(process_, 0);
  if (process == 0 || !maker_.IsThisProcess()) return "";
  if (TEMP_FAILURE_RETRY(waitpid(process, &status_, 0)) == process) {
    if (WIFSIGNALED(status_)) return fmt::format("was killed by signal {}", WTERMSIG(status_));
    if (report_.Number() < 0) return DescribeExit(WEXITSTATUS(status_));
  }
  status_ = -1;
  char digits[8] = {};
  if (TEMP_FAILURE_RETRY(read(report_.Number(), digits, sizeof(digits) - 1)) <= 0) {
    return "ended, but other code in this process took its exit status";
  }
  status_ = W_EXITCODE(static_cast<int>(std::strtol(digits, nullptr, 10)), 0);
  return DescribeExit(WEXITSTATUS(status_));
}

}  // namespace doppio::detail
