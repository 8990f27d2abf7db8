#include "io/stream/input.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/check.h"
#include "base/text.h"
#include "io/stream/gunzip.h"
#include "io/stream/output-guard.h"
#include "runtime/interrupt.h"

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
    file_ = FileDescriptor(source_ = open(name.text.c_str(), O_RDONLY | O_CLOEXEC));
  }
  struct stat status {};
  if (source_ < 0 || fstat(source_, &status) != 0) Fail("{}: {}", label_, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) Fail("{}: is a directory, not a file", label_);
  is_regular_ =
      S_ISREG(status.st_mode) && (file_.Number() >= 0 || lseek(source_, 0, SEEK_CUR) == 0);
  has_begun_ = name.offset.has_value();
  WithLocation(label_, [&] {
    if (name.offset) Seek(*name.offset);
    if (is_regular_) Begin();  // A pipe's first bytes may be long in coming.
  });
}

Input::Input(std::string name, std::string bytes)
    : label_(std::move(name)), memory_(std::move(bytes)), has_begun_(true), is_regular_(true) {
  stream_.exceptions(std::ios::badbit);
}

Input::Input(std::string name, std::istream* stream)
    : label_(std::move(name)), user_stream_(stream) {
  stream_.exceptions(std::ios::badbit);
}

Input::~Input() = default;

void Input::Begin() {
  if (std::exchange(has_begun_, true)) return;
  if (Peek(0) == Gunzip::kMagic[0] && Ahead(Gunzip::kMagic.size()) == Gunzip::kMagic) {
    gunzip_ = std::make_unique<Gunzip>(std::string_view(gptr(), egptr()),
                                       std::bind_front(&Input::ReadSource, this));
    end_offset_ = 0;
    setg(nullptr, nullptr, nullptr);
  }
  SkipByteOrderMark();
  format_ = FileFormat::Of({gptr(), egptr()});
}

std::optional<int64> Input::BytesLeft() const {
  if (memory_) return Larger<int64>(std::ssize(*memory_) - Offset(), 0);
  struct stat status {};
  // Asked anew, since another program may still be adding to it.
  if (!is_regular_ || gunzip_ || fstat(source_, &status) != 0) return std::nullopt;
  return Larger<int64>(status.st_size - Offset(), 0);
}

void Input::Seek(int64 offset) {
  stream_.clear();
  if (offset <= end_offset_ && end_offset_ - offset <= egptr() - eback()) {
    return setg(eback(), egptr() - (end_offset_ - offset), egptr());
  }
  if (!memory_ && lseek(source_, offset, SEEK_SET) < 0) {
    Fail("cannot go to the offset {}: {}", offset, std::strerror(errno));
  }
  end_offset_ = offset;
  setg(nullptr, nullptr, nullptr);
}

std::string_view Input::Ahead(int64 count) {
  Begin();
  char* data = buffer_.data() + 1;
  for (int64 held = egptr() - gptr(); held < count; held = egptr() - gptr()) {
    const int64 behind = gptr() > eback() ? 1 : 0;
    if (behind + held > 0) std::memmove(data - behind, gptr() - behind, behind + held);
    setg(data - behind, data, data + held);
    const int64 got = ReadSome(data + held, std::ssize(buffer_) - 1 - held);
    if (got == 0) break;
    setg(eback(), data, data + held + got);
  }
  return std::string_view(gptr(), egptr()).substr(0, count);
}

int Input::Peek(int64 ahead) {
  const std::string_view next = Ahead(ahead + 1);
  return std::ssize(next) > ahead ? traits_type::to_int_type(next.back()) : EOF;
}

bool Input::Skip(std::string_view bytes) {
  if (sgetc() != traits_type::to_int_type(bytes[0])) return false;
  if (bytes.size() > 1 && Ahead(std::ssize(bytes)) != bytes) return false;
  gbump(static_cast<int>(bytes.size()));
  return true;
}

void Input::SkipByteOrderMark() { Skip(kByteOrderMark); }

bool Input::ReadLine(size_t max_bytes, std::string* line) {
  for (line->clear(); sgetc() != EOF;) {
    *egptr() = '\0';  // The buffer is a string, so it has this byte.
    const size_t length = std::strcspn(gptr(), "\r\n");
    line->append(gptr(), length);
    gbump(static_cast<int>(length));
    if (line->size() > max_bytes) Fail("the line is longer than {} bytes", max_bytes);
    if (Skip("\n") || Skip("\r\n") || Skip("\r")) return true;
    if (sgetc() == '\0') FailAsOtherFormat("has a NUL byte, so it is not UTF-8 text");
  }
  return false;
}

std::string Input::Take(int64 count, int64 limit) {
  const int64 known = Smaller(count, BytesLeft().value_or(0));
  std::string bytes;
  char block[1 << 16];
  while (const int64 got = sgetn(block, Smaller<int64>(count - std::ssize(bytes), sizeof(block)))) {
    if (Larger(known, std::ssize(bytes) + got) > limit)
      Fail("is longer than the limit of {} bytes", limit);
    bytes.append(block, got);
  }
  return bytes;
}

void Input::FailAsOtherFormat(std::string_view cause) const {
  format_ == nullptr ? Fail("{}", cause) : Fail("it is {}", format_->name);
}

void Input::Finish() {
  while ((child_ || gunzip_) && sgetc() != EOF) setg(nullptr, nullptr, nullptr);
}

void Input::OnFailedCommand(const std::string& message) { throw Error(message); }

int Input::CloseCommand() {
  if (!child_) return 0;
  source_ = -1;
  child_->Wait();
  return child_->Status();
}

Input::int_type Input::underflow() { return Peek(0); }

std::streamsize Input::xsgetn(char* to, std::streamsize count) {
  Begin();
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
  const int64 got = gunzip_ ? gunzip_->Read(to, count) : ReadSource(to, count, end_offset_);
  end_offset_ += got;
  return got;
}

int64 Input::ReadSource(char* to, int64 count, int64 offset) {
  if (memory_) return memory_->copy(to, count, Smaller(offset, std::ssize(*memory_)));
  if (user_stream_ != nullptr) return user_stream_->rdbuf()->sgetn(to, count);
  if (source_ < 0) return 0;
  if (child_) maker_.Check();
  // A forked process shares the file's own position, so that goes unused.
  const bool by_offset = is_regular_ && file_.Number() >= 0;
  int64 got = 0;
  do {
    CheckInterrupt(/*at_once=*/got < 0);
    got = by_offset ? pread(source_, to, count, offset) : read(source_, to, count);
  } while (got < 0 && errno == EINTR);
  if (got < 0) Fail("reading failed: {}", std::strerror(errno));
  if (got == 0 && child_) {
    source_ = -1;
    if (const std::string failure = child_->Wait(); !failure.empty())
      OnFailedCommand("the command " + failure);
  }
  return got;
}

std::string ReadWholeFile(const std::filesystem::path& path, int64 max_bytes) {
  Input input(path);
  return WithLocation(input.Name(), [&] { return input.Take(max_bytes + 1, max_bytes); });
}

}  // namespace doppio::detail
