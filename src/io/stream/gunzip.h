/// Unpacks gzip as it is read.
#pragma once

#include <zlib.h>

#include <functional>
#include <string>

#include "doppio/base/types.h"

namespace doppio::detail {

class Gunzip {
 public:
  static constexpr std::string_view kMagic = "\x1F\x8B\x08";

  /// read(to, count, offset) gives the packed bytes after `head`, and 0 at their end.
  Gunzip(std::string_view head, std::function<int64(char*, int64, int64)> read);
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  /// Returns 0 only at the end. Throws if the data are damaged or cut short.
  int64 Read(char* to, int64 count);

 private:
  std::function<int64(char*, int64, int64)> read_;
  std::string packed_;
  int64 offset_;
  z_stream stream_{};
};

}  // namespace doppio::detail
