/// libsndfile stops an MP3 at its estimated length. For one of varying bit rate with no length tag,
/// which is what an encoder writes into a pipe, that can be a fifth of the audio. So libmpg123, its
/// own decoder, is called directly.
#pragma once

#include <mpg123.h>

#include <functional>
#include <memory>
#include <span>

#include "doppio/base/types.h"

namespace doppio::detail {

class MpegDecoder {
 public:
  /// fetch(to, count) gives the next bytes of the file, and 0 at its end.
  MpegDecoder(int32 sample_rate, int32 channels, std::function<int64(char*, int64)> fetch);

  /// Interleaved. Returns how many values it gave, which is 0 only at the end.
  size_t Read(std::span<float> out);

  /// Once reading has begun, the frames that a length tag claims, or 0.
  int64 TaggedFrames() const { return tagged_frames_; }

 private:
  std::unique_ptr<mpg123_handle, decltype(&mpg123_delete)> handle_;
  std::function<int64(char*, int64)> fetch_;
  int64 tagged_frames_ = 0;
};

}  // namespace doppio::detail
