// Decodes MP3 with libmpg123. Through libsndfile, which uses it too, a file with no length tag
// would stop at its estimated length, and a damaged frame would be skipped in silence.

#include <mpg123.h>

#include "io/audio/containers.h"
#include "io/audio/decoders.h"

namespace doppio::detail {
namespace {

/// A libmpg123 that is fed the bytes from `first` up to `end`.
class FedHandle {
 public:
  FedHandle(AudioBytes* bytes, int64 first, int64 end, int flags)
      : bytes_(bytes), next_(first), end_(end) {
    if (mpg123_param(Get(), MPG123_FLAGS, MPG123_QUIET | MPG123_FORCE_FLOAT | flags, 0) !=
            MPG123_OK ||
        mpg123_param(Get(), MPG123_RESYNC_LIMIT, -1, 0) != MPG123_OK ||
        mpg123_open_feed(Get()) != MPG123_OK) {
      Fail("cannot start the MP3 decoder: {}", mpg123_strerror(Get()));
    }
  }

  mpg123_handle* Get() const { return handle_.get(); }
  int64 Fed() const { return next_; }

  /// False at the end.
  bool Feed() {
    const std::string block = bytes_->At(next_, Smaller<int64>(1 << 13, end_ - next_));
    next_ += std::ssize(block);
    if (block.empty()) return false;
    if (mpg123_feed(Get(), reinterpret_cast<const uint8*>(block.data()), block.size()) !=
        MPG123_OK) {
      Fail("cannot be decoded: {}", mpg123_strerror(Get()));
    }
    return true;
  }

 private:
  std::unique_ptr<mpg123_handle, decltype(&mpg123_delete)> handle_{mpg123_new(nullptr, nullptr),
                                                                   mpg123_delete};
  AudioBytes* bytes_;
  int64 next_;
  int64 end_;
};

struct MpegExtent {
  int64 first = 0;
  int64 end = 0;  ///< 0 if there are no frames
  int64 samples = 0;
};

/// Finds the frames without decoding them, and throws if anything but tags lies between them. Other
/// bytes can pass for one frame, so frames count only in runs, or where they end with the file.
MpegExtent ScanMpeg(AudioBytes* bytes) {
  constexpr int64 kMostBeforeFirst = 1 << 20, kFirstRun = 4, kLaterRun = 2, kHeaderBytes = 4;
  FedHandle handle(bytes, 0, bytes->Size(), MPG123_IGNORE_INFOFRAME);
  MpegExtent extent, run;
  int64 run_frames = 0;
  while (extent.end > 0 || handle.Fed() < kMostBeforeFirst) {
    const int status = mpg123_framebyframe_next(handle.Get());
    if (status == MPG123_NEED_MORE && handle.Feed()) continue;
    size_t body_bytes = 0;
    if (status != MPG123_OK && status != MPG123_NEW_FORMAT) break;
    mpg123_framedata(handle.Get(), nullptr, nullptr, &body_bytes);
    const int64 start = mpg123_framepos(handle.Get());
    if (start != run.end) run.first = start, run_frames = 0;
    run.end = start + kHeaderBytes + static_cast<int64>(body_bytes);
    extent.samples += mpg123_spf(handle.Get());
    if (++run_frames < (extent.end == 0 ? kFirstRun : kLaterRun) && run.end != bytes->Size())
      continue;
    if (run.first > extent.end) {
      const std::string gap = bytes->At(extent.end, kMetadataLookahead);
      if (extent.end == 0 ? StartsMpegFrame(gap) : !IsMetadata(gap)) {
        FailHole(fmt::format("bytes {} to {} are no frames of MP3", extent.end, run.first));
      }
    }
    if (extent.end == 0) extent.first = run.first;
    extent.end = run.end;
  }
  return extent;
}

class MpegDecoder : public Decoder {
 public:
  MpegDecoder(AudioBytes* bytes, const MpegExtent& extent)
      : handle_(bytes, extent.first, extent.end, MPG123_GAPLESS) {
    long rate = 0, delay = -1;
    while (mpg123_getformat(handle_.Get(), &rate, &channels, nullptr) != MPG123_OK) {
      if (!handle_.Feed()) Fail("has no samples");
    }
    sample_rate = static_cast<int32>(rate);
    expected_frames = extent.samples;
    // Only LAME's tag, which has the encoder's delay, gives the length to the sample.
    mpg123_getstate(handle_.Get(), MPG123_ENC_DELAY, &delay, nullptr);
    const int64 slack = delay >= 0 ? 0 : 2 * mpg123_spf(handle_.Get());
    stated_frames = Larger<int64>(mpg123_length(handle_.Get()) - slack, 0);
    if (!IsMetadata(bytes->At(extent.end, kMetadataLookahead))) {
      shortfall = fmt::format("its last {} bytes are no whole frame", bytes->Size() - extent.end);
    }
  }

  void Decode(std::vector<float>* block) override {
    block->resize(1 << 13);
    size_t bytes = 0;
    do {
      const int status =
          mpg123_read(handle_.Get(), block->data(), block->size() * sizeof(float), &bytes);
      if (status == MPG123_ERR) FailHole(mpg123_strerror(handle_.Get()));
      if (status == MPG123_NEW_FORMAT) Fail("is damaged, or changes its rate or its channels");
    } while (bytes == 0 && handle_.Feed());
    block->resize(bytes / sizeof(float));
  }

 private:
  FedHandle handle_;
};

}  // namespace

bool StartsMpegFrame(std::string_view bytes) {
  if (bytes.size() < 2 || bytes.starts_with("\xFF\xFE")) return false;  // That is UTF-16.
  return bytes[0] == '\xFF' && (bytes[1] & 0xE0) == 0xE0 && (bytes[1] & 0x06) != 0;
}

std::unique_ptr<Decoder> OpenMpeg(AudioBytes* bytes) {
  const MpegExtent extent = ScanMpeg(bytes);
  return extent.end == 0 ? nullptr : std::make_unique<MpegDecoder>(bytes, extent);
}

}  // namespace doppio::detail
