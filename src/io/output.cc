#include "doppio/io/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "doppio/base/check.h"
#include "doppio/base/text.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

/// Where a chain of links ends, even if nothing is there yet. /dev/stdout and its like end at a
/// link in /proc, which stands for an open file and not for its name.
fs::path FollowLinks(fs::path path) {
  std::error_code ignored;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, ignored); ++hops) {
    if (fs::canonical(path.parent_path(), ignored).string().starts_with("/proc/")) break;
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

}  // namespace

int64 WriteQuietly(int sink, const void* from, int64 count) {
  sigset_t quiet, before;
  sigemptyset(&quiet);
  sigaddset(&quiet, SIGPIPE);
  sigaddset(&quiet, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &quiet, &before);
  const int64 done = TEMP_FAILURE_RETRY(write(sink, from, count));
  const int error = errno;
  const timespec at_once{};
  if (done < count) sigtimedwait(&quiet, nullptr, &at_once);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = error;
  return done;
}

Output::Output(const StreamName& name, bool live) : label_(name.text) {
  stream_.exceptions(std::ios::badbit);
  setp(buffer_.data(), buffer_.data() + buffer_.size());
  if (name.kind == StreamName::kFile) {
    OpenFile(FollowLinks(name.text), live);
  } else if (name.kind == StreamName::kCommand) {
    label_ = Quote("|" + name.text);
    sink_ =
        child_.emplace(std::vector<std::string>{"/bin/sh", "-c", name.text}, Child::kFeed).Pipe();
  } else {
    label_ = "standard output";
    std::fflush(stdout);
  }
}

void Output::OpenFile(const fs::path& path, bool live) {
  static std::atomic<int> files{0};
  struct stat old {};
  const bool exists = lstat(path.c_str(), &old) == 0;
  if (exists && access(path.c_str(), W_OK) != 0) FailWith(std::strerror(errno));
  const bool is_stream = exists && !S_ISREG(old.st_mode);
  current_ = path;
  if (!is_stream && !live) current_ += fmt::format(".{}-{}.tmp", getpid(), files++);
  const int flags = O_WRONLY | O_CLOEXEC | (is_stream ? O_APPEND : O_CREAT | O_TRUNC);
  file_ = Descriptor(sink_ = open(current_.c_str(), flags, 0666));
  if (sink_ < 0) FailWith(std::strerror(errno));
  if (is_stream) return;
  if (exists) fchmod(sink_, old.st_mode & 0777);
  target_ = path;
}

Output::~Output() {
  std::error_code ignored;
  if (target_.empty()) return;
  if (current_ == target_) {
    fs::rename(current_, target_ += ".partial", ignored);
  } else {
    fs::remove(current_, ignored);
  }
}

void Output::Flush() {
  const int64 held = pptr() - pbase();
  setp(pbase(), epptr());
  WriteAll(pbase(), held);
}

void Output::Seek(int64 offset) {
  Flush();
  if (target_.empty()) FailWith("this format needs a regular file");
  if (lseek(sink_, offset, SEEK_SET) < 0) FailWith(std::strerror(errno));
  written_ = offset;
}

void Output::Close() {
  Flush();
  if (const std::string failure = child_ ? child_->Wait() : ""; !failure.empty()) {
    FailWith("the command " + failure);
  }
  if (const int error = file_.Close()) FailWith(std::strerror(error));
  if (!target_.empty() && std::rename(current_.c_str(), target_.c_str()) != 0) {
    FailWith(std::strerror(errno));
  }
  target_.clear();
  sink_ = -1;
}

Output::int_type Output::overflow(int_type c) {
  Flush();
  return c == traits_type::eof() ? traits_type::not_eof(c) : sputc(traits_type::to_char_type(c));
}

std::streamsize Output::xsputn(const char* from, std::streamsize count) {
  if (count > epptr() - pptr()) Flush();
  if (count > epptr() - pptr()) {
    WriteAll(from, count);
  } else if (count > 0) {
    std::memcpy(pptr(), from, count);
    pbump(static_cast<int>(count));
  }
  return count;
}

void Output::WriteAll(const char* from, int64 count) {
  for (int64 done = 0; done < count;) {
    const int64 more = WriteQuietly(sink_, from + done, count - done);
    if (more < 0) {
      const std::string cause = std::strerror(errno);
      const std::string failure = child_ ? child_->Wait() : "";
      sink_ = -1;
      FailWith(failure.empty() ? cause : "the command " + failure);
    }
    done += more;
    written_ += more;
  }
}

void Output::FailWith(std::string_view cause) const { Fail("cannot write {}: {}", label_, cause); }

}  // namespace doppio::detail
