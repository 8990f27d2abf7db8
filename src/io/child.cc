#include "doppio/io/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "doppio/base/check.h"

namespace doppio::detail {

int Descriptor::Close() {
  return number_ < 0 || close(std::exchange(number_, -1)) == 0 ? 0 : errno;
}

Child::Child(const std::vector<std::string>& words, Direction direction) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) Fail("cannot make a pipe: {}", std::strerror(errno));
  const bool feed = direction == kFeed;
  pipe_ = Descriptor(ends[feed ? 1 : 0]);
  const Descriptor other_end(ends[feed ? 0 : 1]);
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = const_cast<char*>(words[i].c_str());
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, other_end.Number(),
                                   feed ? STDIN_FILENO : STDOUT_FILENO);
  const int error =
      posix_spawnp(&process_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) Fail("cannot run {}: {}", words[0], std::strerror(error));
}

std::string Child::Wait() {
  pipe_.Close();
  int status = 0;
  while (process_ != 0 && waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  return status == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace doppio::detail
