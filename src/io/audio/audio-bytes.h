/// The stretch of an Input that holds one recording, as a decoding library reads a file.
#pragma once

#include <exception>

#include "io/stream/input.h"

namespace doppio::detail {

class AudioBytes {
 public:
  /// The size of a stream whose end is not known.
  static constexpr int64 kEndless = int64{1} << 62;

  /// It starts at the input's next byte.
  AudioBytes(Input* input, int64 size) : input_(input), start_(input->Offset()), size_(size) {}

  int64 Size() const { return size_; }
  void Truncate(int64 size) { size_ = size; }

  /// These three are for a library's callbacks, through which nothing may be thrown. A failure to
  /// read looks like the end, until ThrowIfFailed.
  int64 Position() const { return position_; }
  int64 Seek(int64 offset, int whence);
  int64 Read(void* to, int64 count);
  void ThrowIfFailed() const;

  /// Returns the `count` bytes at `offset`, or fewer at the end. It does not move the position.
  std::string At(int64 offset, int64 count);

 private:
  int64 ReadAt(int64 offset, char* to, int64 count);

  Input* input_;
  int64 start_;
  int64 size_;
  int64 position_ = 0;
  std::exception_ptr failure_;
};

/// The unsigned integer at offset `at` of a header. Throws if the header is too short.
uint64 HeaderField(std::string_view bytes, size_t at, size_t width, bool big_endian = false);

}  // namespace doppio::detail
