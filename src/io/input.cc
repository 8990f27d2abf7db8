#include "doppio/io/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/output-guard.h"
#include "doppio/runtime/interrupt.h"

namespace doppio::detail {

Input::Input(const StreamName& name) : label_(name.text) {
  stream_.exceptions(std::ios::badbit);
  if (name.kind == StreamName::kCommand) {
    label_ = Quote(name.text + "|");
    source_ =
        child_.emplace(std::vector<std::string>{"/bin/sh", "-c", name.text}, Child::kRead).Pipe();
    return;
  }
  OutputGuard::CheckInput(name);
  if (name.kind == StreamName::kStandard) {
    label_ = "standard input";
  } else {
    file_ = Descriptor(source_ = open(name.text.c_str(), O_RDONLY | O_CLOEXEC));
  }
  struct stat status {};
  if (source_ < 0 || fstat(source_, &status) != 0) Fail("{}: {}", label_, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) Fail("{}: is a directory, not a file", label_);
  is_regular_ =
      S_ISREG(status.st_mode) && (file_.Number() >= 0 || lseek(source_, 0, SEEK_CUR) == 0);
  if (name.offset) WithPlace(label_, [&] { Seek(*name.offset); });
}

std::optional<int64> Input::BytesLeft() const {
  struct stat status {};
  // Asked anew, since another program may still be adding to it.
  if (!is_regular_ || fstat(source_, &status) != 0) return std::nullopt;
  return Larger<int64>(status.st_size - Offset(), 0);
}

void Input::Seek(int64 offset) {
  stream_.clear();
  if (offset <= end_offset_ && end_offset_ - offset <= egptr() - eback()) {
    return setg(eback(), egptr() - (end_offset_ - offset), egptr());
  }
  if (lseek(source_, offset, SEEK_SET) < 0) {
    Fail("cannot go to the offset {}: {}", offset, std::strerror(errno));
  }
  end_offset_ = offset;
  setg(nullptr, nullptr, nullptr);
}

int Input::Peek(int64 ahead) {
  char* data = buffer_.data();
  for (int64 held = egptr() - gptr(); held <= ahead; held = egptr() - gptr()) {
    std::copy(gptr(), egptr(), data);
    setg(data, data, data + held);
    const int64 got = ReadSome(data + held, std::ssize(buffer_) - held);
    if (got == 0) return EOF;
    setg(data, data, data + held + got);
  }
  return traits_type::to_int_type(gptr()[ahead]);
}

void Input::Finish() {
  while (child_ && underflow() != traits_type::eof()) {
  }
}

Input::int_type Input::underflow() {
  char* data = buffer_.data();
  setg(nullptr, nullptr, nullptr);
  const int64 got = ReadSome(data, std::ssize(buffer_));
  setg(data, data, data + got);
  return got == 0 ? traits_type::eof() : traits_type::to_int_type(*data);
}

std::streamsize Input::xsgetn(char* to, std::streamsize count) {
  int64 done = 0;
  while (done < count) {
    if (gptr() == egptr() && count - done >= std::ssize(buffer_)) {
      setg(nullptr, nullptr, nullptr);
      const int64 got = ReadSome(to + done, count - done);
      if (got == 0) break;
      done += got;
    } else if (sgetc() == traits_type::eof()) {
      break;
    } else {
      const int64 held = Smaller<int64>(egptr() - gptr(), count - done);
      std::memcpy(to + done, gptr(), held);
      gbump(static_cast<int>(held));
      done += held;
    }
  }
  return done;
}

int64 Input::ReadSome(char* to, int64 count) {
  if (source_ < 0) return 0;
  if (child_) maker_.Check();
  // A forked process shares the file's own position, so that goes unused.
  const bool by_offset = is_regular_ && file_.Number() >= 0;
  int64 got = 0;
  do {
    CheckInterrupt(/*at_once=*/got < 0);
    got = by_offset ? pread(source_, to, count, end_offset_) : read(source_, to, count);
  } while (got < 0 && errno == EINTR);
  if (got < 0) Fail("reading failed: {}", std::strerror(errno));
  end_offset_ += got;
  if (got == 0 && child_) {
    source_ = -1;
    if (const std::string failure = child_->Wait(); !failure.empty())
      Fail("the command {}", failure);
  }
  return got;
}

}  // namespace doppio::detail
