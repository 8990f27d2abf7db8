#include "doppio/io/text-input.h"

#include <unistd.h>
#include <zlib.h>

#include <cstring>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/text-file.h"

namespace doppio::detail {

TextInput::TextInput(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose) {
  if (!file_) Fail("{}: {}", name_, std::strerror(errno));
  TextInput::underflow();
  if (Head().starts_with(kByteOrderMark)) gbump(kByteOrderMark.size());
}

std::string TextInput::Place() const { return PlaceOf(name_, number_); }

TextInput::int_type TextInput::underflow() {
  char* data = buffer_.data();
  const int got = gzread(file_.get(), data, buffer_.size());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) Fail("{}: {}", name_, std::strerror(errno));
  if (status != Z_OK) {
    Fail("{}: the gzip data are {}", name_, status == Z_BUF_ERROR ? "cut short" : "damaged");
  }
  data[got] = '\0';
  setg(data, data, data + got);
  return got == 0 ? traits_type::eof() : traits_type::to_int_type(*data);
}

bool TextInput::NextLine(std::string* line) {
  line->clear();
  if (sgetc() == traits_type::eof()) return false;
  ++number_;
  do {
    const size_t size = std::strcspn(gptr(), "\r\n");
    if (line->size() + size > kMaxLineBytes) {
      Fail("{}: the line is longer than {} bytes", Place(), kMaxLineBytes);
    }
    line->append(gptr(), size);
    gbump(static_cast<int>(size));
  } while (gptr() == egptr() && sgetc() != traits_type::eof());
  const int end = sbumpc();
  if (end == '\0') {
    Fail("{}: has a NUL byte, so it is binary or UTF-16; save it as UTF-8 text", Place());
  }
  if (end == '\r' && sgetc() == '\n') sbumpc();
  return true;
}

}  // namespace doppio::detail
