#include "doppio/io/download.h"

#include <fcntl.h>
#include <sha2.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "doppio/base/check.h"

namespace doppio::detail {

std::string Download(const std::string& url, size_t max_bytes) {
  // clang-format off
  const char* words[] = {
      "curl", "--fail", "--silent", "--show-error", "--location", "--globoff",
      "--proto", "=http,https,file", "--connect-timeout", "30", "--speed-time", "60",
      "--url", url.c_str(), nullptr};
  // clang-format on
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) Fail("cannot download {}: {}", url, std::strerror(errno));
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, words[0], &actions, nullptr, const_cast<char**>(words), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string bytes;
  char block[1 << 16];
  for (ssize_t got = 0;
       bytes.size() <= max_bytes && (got = read(ends[0], block, sizeof(block))) > 0;) {
    bytes.append(block, got);
  }
  close(ends[0]);
  if (error != 0) Fail("cannot run curl to download {}: {}", url, std::strerror(error));
  int status = 0;
  waitpid(child, &status, 0);
  if (bytes.size() > max_bytes) Fail("{}: is longer than the limit of {} bytes", url, max_bytes);
  if (status != 0) Fail("cannot download {}: curl failed", url);
  return bytes;
}

std::string Sha256(std::string_view bytes) {
  char digest[SHA256_DIGEST_STRING_LENGTH];
  return SHA256Data(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(), digest);
}

}  // namespace doppio::detail
