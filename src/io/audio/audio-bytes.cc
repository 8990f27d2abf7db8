#include "io/audio/audio-bytes.h"

namespace doppio::detail {

int64 AudioBytes::Seek(int64 offset, int whence) {
  const int64 from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position_ : size_;
  if (offset < -from || offset > kEndless - from) return -1;
  return position_ = from + offset;
}

int64 AudioBytes::Read(void* to, int64 count) try {
  count = ReadAt(position_, static_cast<char*>(to), count);
  position_ += count;
  return count;
} catch (...) {
  failure_ = std::current_exception();
  return 0;
}

void AudioBytes::ThrowIfFailed() const {
  if (failure_) std::rethrow_exception(failure_);
}

std::string AudioBytes::At(int64 offset, int64 count) {
  std::string bytes(count, '\0');
  bytes.resize(ReadAt(offset, bytes.data(), count));
  return bytes;
}

int64 AudioBytes::ReadAt(int64 offset, char* to, int64 count) {
  if (offset < 0 || offset >= size_) return 0;
  if (input_->Offset() != start_ + offset) input_->Seek(start_ + offset);
  return input_->sgetn(to, Smaller(count, size_ - offset));
}

uint64 HeaderField(std::string_view bytes, size_t at, size_t width, bool big_endian) {
  if (at + width > bytes.size()) Fail("its header is too short");
  uint64 value = 0;
  for (size_t i = 0; i < width; ++i) {
    value = value << 8 | static_cast<uint8>(bytes[at + (big_endian ? i : width - 1 - i)]);
  }
  return value;
}

}  // namespace doppio::detail
