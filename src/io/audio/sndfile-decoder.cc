// Decodes with libsndfile.

#include <sndfile.h>

#include <mutex>
#include <shared_mutex>

#include "io/audio/decoders.h"

namespace doppio::detail {
namespace {

class SndfileDecoder : public Decoder {
 public:
  SndfileDecoder(AudioBytes* bytes, SF_INFO info) : bytes_(bytes) {
    static constexpr auto kBytes = [](void* self) { return static_cast<AudioBytes*>(self); };
    SF_VIRTUAL_IO calls{
        [](void* self) { return kBytes(self)->Size(); },
        [](sf_count_t offset, int whence, void* self) {
          return kBytes(self)->Seek(offset, whence);
        },
        [](void* to, sf_count_t count, void* self) { return kBytes(self)->Read(to, count); },
        nullptr, [](void* self) { return kBytes(self)->Position(); }};
    bytes->Seek(0, SEEK_SET);
    file_.reset(sf_open_virtual(&calls, SFM_READ, &info, bytes));
    bytes->ThrowIfFailed();
    sample_rate = info.samplerate;
    channels = info.channels;
    has_integers = (info.format & SF_FORMAT_SUBMASK) <= SF_FORMAT_PCM_U8;
    block_frames_ = Larger((1 << 13) / Larger(channels, 1), 1);
    const bool is_known = info.frames != SF_COUNT_MAX && bytes->Size() != AudioBytes::kEndless;
    expected_frames = is_known ? info.frames : 0;
  }

  bool IsOpen() const { return file_ != nullptr; }

  void Decode(std::vector<float>* block) override { DecodeWith(sf_readf_float, block); }
  void DecodeWide(std::vector<double>* block) override { DecodeWith(sf_readf_double, block); }

 private:
  template <class Real>
  void DecodeWith(sf_count_t (*read)(SNDFILE*, Real*, sf_count_t), std::vector<Real>* block) {
    block->resize(block_frames_ * channels);
    const int64 got = read(file_.get(), block->data(), block_frames_);
    bytes_->ThrowIfFailed();
    if (sf_error(file_.get()) != SF_ERR_NO_ERROR) FailHole(sf_strerror(file_.get()));
    block->resize(got * channels);
  }

  AudioBytes* bytes_;
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file_{nullptr, sf_close};
  int64 block_frames_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> OpenSamples(AudioBytes* bytes, const WavHeader& header) {
  auto decoder = std::make_unique<SndfileDecoder>(
      bytes, SF_INFO{0, header.sample_rate, header.channels, header.raw_format, 0, 0});
  if (!decoder->IsOpen()) Fail("cannot be read as audio of {} channels", header.channels);
  return decoder;
}

std::unique_ptr<Decoder> OpenWithSndfile(AudioBytes* bytes, std::string* why_not) {
  const auto open = [&]() -> std::unique_ptr<Decoder> {
    auto decoder = std::make_unique<SndfileDecoder>(bytes, SF_INFO{});
    return decoder->IsOpen() ? std::move(decoder) : nullptr;
  };
  // The reason for a failed open is a global of libsndfile, so that open is done again, alone.
  static std::shared_mutex mutex;
  if (const std::shared_lock shared(mutex); auto decoder = open()) return decoder;
  if (why_not == nullptr) return nullptr;
  const std::unique_lock only(mutex);
  auto decoder = open();
  *why_not = sf_strerror(nullptr);
  return decoder;
}

}  // namespace doppio::detail
