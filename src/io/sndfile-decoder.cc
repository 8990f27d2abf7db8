// Decodes with libsndfile.

#include <sndfile.h>

#include <mutex>
#include <shared_mutex>

#include "doppio/io/decoders.h"

namespace doppio::detail {
namespace {

class SndfileDecoder : public Decoder {
 public:
  SndfileDecoder(AudioBytes* bytes, SF_INFO info, bool is_flac) : bytes_(bytes), is_flac_(is_flac) {
    static constexpr auto kBytes = [](void* self) {
      return static_cast<SndfileDecoder*>(self)->bytes_;
    };
    SF_VIRTUAL_IO calls{[](void* self) { return kBytes(self)->Size(); },
                        [](sf_count_t offset, int whence, void* self) {
                          return kBytes(self)->Seek(offset, whence);
                        },
                        [](void* to, sf_count_t count, void* self) {
                          return static_cast<SndfileDecoder*>(self)->Read(static_cast<uint8*>(to),
                                                                          count);
                        },
                        nullptr, [](void* self) { return kBytes(self)->Position(); }};
    bytes->Seek(0, SEEK_SET);
    file_.reset(sf_open_virtual(&calls, SFM_READ, &info, this));
    bytes->ThrowIfFailed();
    sample_rate = info.samplerate;
    channels = info.channels;
    block_frames_ = Larger((1 << 13) / Larger(channels, 1), 1);
    if (is_flac && IsOpen()) {
      // One of its own frames at a time, so that a damaged one takes no other with it.
      block_frames_ = Larger<int64>(HeaderField(bytes->At(kFlacBlockSize, 2), 0, 2, true), 16);
      stated_frames =
          HeaderField(bytes->At(kFlacLength, 5), 0, 5, /*big_endian=*/true) & 0xFFFFFFFFF;
    }
    const bool is_known = info.frames != SF_COUNT_MAX && bytes->Size() != AudioBytes::kEndless;
    expected_frames = is_known ? info.frames : stated_frames;
  }

  bool IsOpen() const { return file_ != nullptr; }

  void Decode(std::vector<float>* block) override { DecodeWith(sf_readf_float, block); }
  void DecodeWide(std::vector<double>* block) override { DecodeWith(sf_readf_double, block); }

 private:
  /// Where the 36 bits of a FLAC file's length start, in the middle of a byte.
  static constexpr int64 kFlacLength = 21;
  static constexpr int64 kFlacBlockSize = 10;

  sf_count_t Read(uint8* to, int64 count) {
    constexpr int64 kSmallRead = 64;
    const int64 first = bytes_->Position();
    if (!is_flac_) return bytes_->Read(to, count);
    // libFLAC reads ahead. It gets the last bytes only if it needs them, so that a hole is told
    // from an early end.
    const int64 got =
        bytes_->Read(to, Smaller(count, Larger((bytes_->Size() - first) / 2, kSmallRead)));
    has_read_all_ |= first + got == bytes_->Size();
    // libsndfile would drop what lies past the stated length, so it is shown none.
    for (int64 at = Larger(first, kFlacLength); at < Smaller(first + got, kFlacLength + 5); ++at)
      to[at - first] &= at == kFlacLength ? 0xF0 : 0;
    return got;
  }

  template <class Real>
  void DecodeWith(sf_count_t (*read)(SNDFILE*, Real*, sf_count_t), std::vector<Real>* block) {
    // A block ends at the stated length, so that a tag after it is not taken for damage before it.
    int64 wanted = block_frames_;
    if (frames_ < stated_frames) wanted = Smaller(wanted, stated_frames - frames_);
    block->resize(wanted * channels);
    int64 got = read(file_.get(), block->data(), wanted);
    bytes_->ThrowIfFailed();
    if (sf_error(file_.get()) != SF_ERR_NO_ERROR) {
      shortfall = fmt::format("after sample {}, {}", frames_, sf_strerror(file_.get()));
      const bool is_whole = frames_ > 0 && frames_ == stated_frames;
      if (is_flac_ && !is_whole && !has_read_all_) FailHole(shortfall);
      got = 0;  // libFLAC puts silence in place of a damaged frame.
    }
    if (got == 0 && frames_ < stated_frames &&
        sf_seek(file_.get(), stated_frames - 1, SEEK_SET) >= 0) {
      FailHole(
          fmt::format("its last sample is there, but only {} of its {}", frames_, stated_frames));
    }
    block->resize(got * channels);
    frames_ += got;
  }

  AudioBytes* bytes_;
  bool is_flac_;
  bool has_read_all_ = false;
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file_{nullptr, sf_close};
  int64 block_frames_ = 0;
  int64 frames_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> OpenSamples(AudioBytes* bytes, const WavHeader& header) {
  auto decoder = std::make_unique<SndfileDecoder>(
      bytes, SF_INFO{0, header.sample_rate, header.channels, header.raw_format, 0, 0}, false);
  if (!decoder->IsOpen()) Fail("cannot be read as audio of {} channels", header.channels);
  return decoder;
}

std::unique_ptr<Decoder> OpenWithSndfile(AudioBytes* bytes, std::string* why_not) {
  const auto open = [&]() -> std::unique_ptr<Decoder> {
    auto decoder = std::make_unique<SndfileDecoder>(bytes, SF_INFO{}, bytes->At(0, 4) == "fLaC");
    return decoder->IsOpen() ? std::move(decoder) : nullptr;
  };
  // The reason for a failed open is a global of libsndfile, so that open is done again, alone.
  static std::shared_mutex mutex;
  if (const std::shared_lock shared(mutex); auto decoder = open()) return decoder;
  const std::unique_lock only(mutex);
  auto decoder = open();
  *why_not = sf_strerror(nullptr);
  return decoder;
}

}  // namespace doppio::detail
