#include "io/stream/output.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/check.h"
#include "base/text.h"
#include "io/stream/files.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

fs::path TemporaryName(const fs::path& path, const char* extension = "tmp") {
  static std::atomic<int> files{0};
  const std::string start =
      path.filename().string().substr(0, 200);  // A name has 255 bytes at most.
  return path.parent_path() / fmt::format("{}.{}-{}.{}", start, getpid(), files++, extension);
}

constexpr const char* kOpenFiles = "/proc/self/fd/";

/// -1 if the system could not make such a file, or name it later.
int OpenNameless(const fs::path& path) {
  if (access(kOpenFiles, X_OK) != 0) return -1;
  return open((path.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
}

/// Such as a single file that a container was given. It can be written, but not renamed or
/// replaced.
bool IsMountPoint(const fs::path& path) {
  struct statx status {};
  return statx(AT_FDCWD, path.c_str(), 0, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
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
  if (mode_ == kLive && exists && !is_stream && old.st_size > 0) {
    older_ = TemporaryName(path, "old");
    if (std::rename(path.c_str(), older_.c_str()) != 0) {
      older_.clear();
      mode_ = kPlain;
    }
  }
  const bool is_staged = !is_stream && mode_ != kLive;
  const bool is_alone_writable = is_staged && exists &&
                                 access((path.parent_path() / ".").c_str(), W_OK) != 0 &&
                                 IsMountPoint(path);
  beside_ = is_alone_writable ? fs::temp_directory_path() / path.filename() : path;
  sink_ = is_staged ? OpenNameless(beside_) : -1;
  if (sink_ < 0) {
    current_ = is_staged ? TemporaryName(beside_) : path;
    const int flags = O_WRONLY | O_CLOEXEC | (is_stream ? O_APPEND : O_CREAT | O_TRUNC);
    sink_ = open(current_.c_str(), flags, 0666);
  }
  if (sink_ < 0 && !older_.empty()) std::rename(older_.c_str(), path.c_str());
  Check(sink_ >= 0);
  file_ = FileDescriptor(sink_);
  if (is_stream) return;
  if (exists) fchmod(sink_, old.st_mode & 0777);
  target_ = path;
}

Output::~Output() {
  std::error_code ignored;
  if (target_.empty() || current_.empty() || !maker_.IsThisProcess()) return;
  if (mode_ == kLive && written_ > 0) {
    fs::rename(current_, target_ += ".partial", ignored);
  } else {
    fs::remove(current_, ignored);
  }
  if (!older_.empty()) fs::rename(older_, current_, ignored);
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
    current_ = TemporaryName(beside_);  // A new link cannot replace a file.
    unlink(current_.c_str());
    Check(linkat(AT_FDCWD, (kOpenFiles + std::to_string(sink_)).c_str(), AT_FDCWD, current_.c_str(),
                 AT_SYMLINK_FOLLOW) == 0);
  }
  if (IsStaged() && std::rename(current_.c_str(), target_.c_str()) != 0) {
    // The target is a mount point, or another user's in a folder such as /tmp.
    Check(errno == EBUSY || errno == EXDEV || errno == EPERM);
    CopyOverTarget();
  }
  if (!older_.empty()) unlink(older_.c_str());
  target_.clear();
  file_.Close();
  sink_ = -1;
}

void Output::CopyOverTarget() {
  const FileDescriptor from(open(current_.c_str(), O_RDONLY | O_CLOEXEC));
  FileDescriptor to(open(target_.c_str(), O_WRONLY | O_CLOEXEC));
  Check(from.Number() >= 0 && to.Number() >= 0);
  const auto size = static_cast<off_t>(fs::file_size(current_));
  // A full disk shows here, while the old contents are whole.
  Check(fallocate(to.Number(), FALLOC_FL_KEEP_SIZE, 0, size) == 0 || errno != ENOSPC);
  const fs::path whole = std::exchange(current_, {});  // From here on it outlasts a failure.
  off_t done = 0;
  while (done < size && sendfile(to.Number(), from.Number(), &done, size - done) > 0) {
  }
  if (done < size || ftruncate(to.Number(), size) != 0 || fsync(to.Number()) != 0) {
    FailWith(
        fmt::format("{}; all that it should hold is in {}", std::strerror(errno), whole.string()));
  }
  unlink(whole.c_str());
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
  WithLocation(label_, [&] { maker_.Check(); });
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
