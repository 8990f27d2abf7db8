// For a build without FFmpeg's headers.

#include "io/audio/decoders.h"

namespace doppio::detail {

std::unique_ptr<Decoder> OpenWithFfmpeg(AudioBytes* /*bytes*/, const FileFormat& format) {
  Fail("it is {}, which needs FFmpeg; install the package libavformat-dev, and build doppio again",
       format.name);
}

}  // namespace doppio::detail
