#include "doppio/io/mpeg-decoder.h"

#include "doppio/base/check.h"

namespace doppio::detail {

MpegDecoder::MpegDecoder(int32 sample_rate, int32 channels,
                         std::function<int64(char*, int64)> fetch)
    : handle_(mpg123_new(nullptr, nullptr), mpg123_delete), fetch_(std::move(fetch)) {
  mpg123_handle* handle = handle_.get();
  if (mpg123_param(handle, MPG123_ADD_FLAGS, MPG123_QUIET | MPG123_GAPLESS, 0) != MPG123_OK ||
      mpg123_param(handle, MPG123_REMOVE_FLAGS, MPG123_AUTO_RESAMPLE, 0) != MPG123_OK ||
      mpg123_param(handle, MPG123_RESYNC_LIMIT, -1, 0) != MPG123_OK ||  // Past a trailing tag.
      mpg123_format_none(handle) != MPG123_OK ||
      mpg123_format(handle, sample_rate, channels, MPG123_ENC_FLOAT_32) != MPG123_OK ||
      mpg123_open_feed(handle) != MPG123_OK) {
    Fail("cannot start the MP3 decoder: {}", mpg123_strerror(handle));
  }
}

size_t MpegDecoder::Read(std::span<float> out) {
  mpg123_handle* handle = handle_.get();
  while (true) {
    size_t bytes = 0;
    int status = mpg123_read(handle, out.data(), out.size_bytes(), &bytes);
    if (status == MPG123_NEW_FORMAT) {
      tagged_frames_ = Larger<int64>(mpg123_length(handle), tagged_frames_);
      status = MPG123_OK;
    }
    if (status == MPG123_ERR) Fail("is damaged, or changes its rate: {}", mpg123_strerror(handle));
    if (bytes > 0) return bytes / sizeof(float);
    if (status == MPG123_OK) continue;
    char block[1 << 13];
    const int64 got = fetch_(block, sizeof(block));
    if (got == 0) return 0;
    if (mpg123_feed(handle, reinterpret_cast<unsigned char*>(block), got) != MPG123_OK) {
      Fail("cannot be decoded: {}", mpg123_strerror(handle));
    }
  }
}

}  // namespace doppio::detail
