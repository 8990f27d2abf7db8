#include "io/stream/gunzip.h"

#include "base/check.h"

namespace doppio::detail {

Gunzip::Gunzip(std::string_view head, std::function<int64(char*, int64, int64)> read)
    : read_(std::move(read)), packed_(head), offset_(std::ssize(head)) {
  constexpr int kGzipWrapper = 16;
  packed_.resize(Larger<size_t>(head.size(), 1 << 16));
  stream_.next_in = reinterpret_cast<uint8*>(packed_.data());
  stream_.avail_in = head.size();
  if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
}

int64 Gunzip::Read(char* to, int64 count) {
  const auto capacity = static_cast<uInt>(Smaller<int64>(count, 1 << 30));
  stream_.next_out = reinterpret_cast<uint8*>(to);
  for (stream_.avail_out = capacity; stream_.avail_out == capacity;) {
    if (stream_.avail_in == 0) {
      stream_.next_in = reinterpret_cast<uint8*>(packed_.data());
      offset_ += stream_.avail_in = read_(packed_.data(), std::ssize(packed_), offset_);
    }
    // Another member may follow one that has ended, as in bgzip's files; and so may padding.
    if (stream_.total_in == 0 && stream_.avail_in == 0) break;
    if (stream_.total_in == 0 && *stream_.next_in == 0) {
      ++stream_.next_in, --stream_.avail_in;
      continue;
    }
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status == Z_STREAM_END) {
      inflateReset(&stream_);
    } else if (status != Z_OK) {
      Fail("the gzip data are {}", status == Z_BUF_ERROR ? "cut short" : "damaged");
    }
  }
  return capacity - stream_.avail_out;
}

}  // namespace doppio::detail
