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

fs::path TemporaryName(const fs::path& path) {
  static std::atomic<int> files{0};
  const std::string start =
      path.filename().string().substr(0, 200);  // A name has 255 bytes at most.
  return path.parent_path() / fmt::format("{}.{}-{}.tmp", start, getpid(), files++);
}

constexpr const char* kOpenFiles = "/proc/self/fd/";

/// -1 if the system could not make such a file, or name it later.
int OpenNameless(const fs::path& path) {
  if (access(kOpenFiles, X_OK) != 0) return -1;
  return open((path.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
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

Output::Output(const StreamName& name, Mode mode) : label_(name.text), mode_(mode) {
  stream_.exceptions(std::ios::badbit);
  setp(buffer_.data(), buffer_.data() + buffer_.size());
  if (name.kind == StreamName::kFile) {
    OpenFile(mode == kDurable ? fs::path(name.text) : FollowLinks(name.text));
  } else if (name.kind == StreamName::kCommand) {
    label_ = Quote("|" + name.text);
    sink_ =
        child_.emplace(std::vector<std::string>{"/bin/sh", "-c", name.text}, Child::kFeed).Pipe();
  } else {
    label_ = "standard output";
    std::fflush(stdout);
  }
}

void Output::OpenFile(const fs::path& path) {
  struct stat old {};
  const bool is_found = lstat(path.c_str(), &old) == 0;
  Check(is_found || errno == ENOENT);
  const bool exists = is_found && !(mode_ == kDurable && S_ISLNK(old.st_mode));
  Check(!exists || access(path.c_str(), W_OK) == 0);
  const bool is_stream = exists && !S_ISREG(old.st_mode);
  const bool is_staged = !is_stream && mode_ != kLive;
  sink_ = is_staged ? OpenNameless(path) : -1;
  if (sink_ < 0) {
    current_ = is_staged ? TemporaryName(path) : path;
    const int flags = O_WRONLY | O_CLOEXEC | (is_stream ? O_APPEND : O_CREAT | O_TRUNC);
    sink_ = open(current_.c_str(), flags, 0666);
  }
  Check(sink_ >= 0);
  file_ = Descriptor(sink_);
  if (is_stream) return;
  if (exists) fchmod(sink_, old.st_mode & 0777);
  target_ = path;
}

Output::~Output() {
  std::error_code ignored;
  if (target_.empty() || current_.empty()) return;
  if (mode_ == kLive) {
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
  Check(lseek(sink_, offset, SEEK_SET) >= 0);
  written_ = offset;
}

void Output::Finish() {
  if (is_finished_) return;
  Flush();
  if (const std::string failure = child_ ? child_->Wait() : ""; !failure.empty()) {
    FailWith("the command " + failure);
  }
  if (IsStaged() && mode_ == kDurable) Check(fsync(sink_) == 0);
  // NFS reports a full disk only here. A nameless file must stay open.
  if (const int error = current_.empty() ? 0 : file_.Close()) FailWith(std::strerror(error));
  is_finished_ = true;
}

void Output::Close() {
  Finish();
  if (IsStaged() && current_.empty()) {
    current_ = TemporaryName(target_);  // A new link cannot replace a file.
    unlink(current_.c_str());
    Check(linkat(AT_FDCWD, (kOpenFiles + std::to_string(sink_)).c_str(), AT_FDCWD, current_.c_str(),
                 AT_SYMLINK_FOLLOW) == 0);
  }
  Check(!IsStaged() || std::rename(current_.c_str(), target_.c_str()) == 0);
  target_.clear();
  file_.Close();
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

void Output::Check(bool succeeded) const {
  if (!succeeded) FailWith(std::strerror(errno));
}

void Output::FailWith(std::string_view cause) const { Fail("cannot write {}: {}", label_, cause); }

Output* OutputSet::Open(const std::string& path) {
  return &outputs_.emplace_back(FileOrStandard(path), mode_);
}

void OutputSet::Finish() {
  for (Output& output : outputs_) output.Finish();
}

void OutputSet::Close() {
  Finish();
  for (Output& output : outputs_) output.Close();
}

void WriteWholeFile(const std::string& path, std::string_view contents, Output::Mode mode) {
  Output output(FileOrStandard(path), mode);
  output.Stream() << contents;
  output.Close();
}

}  // namespace doppio::detail
