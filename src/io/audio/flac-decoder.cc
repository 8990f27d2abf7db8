// Decodes FLAC with libFLAC. Through libsndfile, which uses it too, a missing frame would become
// silence unnoticed, and FLAC in Ogg would not open.

#include <FLAC/stream_decoder.h>

#include <cmath>
#include <span>

#include "io/audio/containers.h"
#include "io/audio/decoders.h"

namespace doppio::detail {
namespace {

class FlacDecoder : public Decoder {
 public:
  explicit FlacDecoder(AudioBytes* bytes) : bytes_(bytes), is_ogg_(bytes->At(0, 4) == "OggS") {
    if (!flac_) throw std::bad_alloc();
    const auto init =
        is_ogg_ ? FLAC__stream_decoder_init_ogg_stream : FLAC__stream_decoder_init_stream;
    const bool is_open = init(flac_.get(), Read, nullptr, Tell, nullptr, nullptr, TakeFrame,
                              TakeHeader, TakeError, this) == FLAC__STREAM_DECODER_INIT_STATUS_OK &&
                         FLAC__stream_decoder_process_until_end_of_metadata(flac_.get()) != 0;
    bytes->ThrowIfFailed();
    if (!is_open || sample_rate == 0) Fail("it is FLAC audio, but its header is damaged or cut");
    has_integers = true;
    samples_.reserve(size_t{FLAC__MAX_BLOCK_SIZE} * channels);  // A callback must not throw.
  }

  void Decode(std::vector<float>* block) override { DecodeAs(block); }
  void DecodeWide(std::vector<double>* block) override { DecodeAs(block); }

 private:
  static FlacDecoder& Of(void* self) { return *static_cast<FlacDecoder*>(self); }

  static FLAC__StreamDecoderReadStatus Read(const FLAC__StreamDecoder*, uint8* to, size_t* count,
                                            void* self) {
    *count = Of(self).bytes_->Read(to, static_cast<int64>(*count));
    return *count > 0 ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE
                      : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
  }

  static FLAC__StreamDecoderTellStatus Tell(const FLAC__StreamDecoder*, uint64* at, void* self) {
    *at = Of(self).bytes_->Position();
    return FLAC__STREAM_DECODER_TELL_STATUS_OK;
  }

  static void TakeHeader(const FLAC__StreamDecoder*, const FLAC__StreamMetadata* block,
                         void* self) {
    const FLAC__StreamMetadata_StreamInfo& info = block->data.stream_info;
    Of(self).sample_rate = static_cast<int32>(info.sample_rate);
    Of(self).channels = static_cast<int32>(info.channels);
    Of(self).expected_frames = Of(self).stated_frames = static_cast<int64>(info.total_samples);
  }

  static void TakeError(const FLAC__StreamDecoder*, FLAC__StreamDecoderErrorStatus, void* self) {
    Of(self).is_damaged_ = true;
  }

  static FLAC__StreamDecoderWriteStatus TakeFrame(const FLAC__StreamDecoder*,
                                                  const FLAC__Frame* frame,
                                                  const int32* const* samples, void* opaque) {
    FlacDecoder& self = Of(opaque);
    const FLAC__FrameHeader& header = frame->header;
    // One call gives two frames only if the first is silence in place of a missing one.
    self.is_damaged_ |= std::exchange(self.has_frame_, true) ||
                        std::cmp_not_equal(header.channels, self.channels) ||
                        std::cmp_not_equal(header.sample_rate, self.sample_rate);
    if (self.is_damaged_) return FLAC__STREAM_DECODER_WRITE_STATUS_ABORT;
    self.header_ = header;
    self.samples_.clear();
    for (const int32* channel : std::span(samples, header.channels))
      self.samples_.insert(self.samples_.end(), channel, channel + header.blocksize);
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
  }

  /// False at the end.
  bool NextFrame() {
    for (has_frame_ = false; !has_frame_;) {
      if (FLAC__stream_decoder_get_state(flac_.get()) >= FLAC__STREAM_DECODER_END_OF_STREAM) break;
      if (FLAC__stream_decoder_process_single(flac_.get()) == 0) break;
    }
    bytes_->ThrowIfFailed();
    if (!has_frame_) {
      if (is_ogg_ ? is_damaged_ : !IsMetadata(bytes_->At(end_, kMetadataLookahead)))
        shortfall = fmt::format("the frame after sample {} is not whole", frames_);
      return false;
    }
    // A stream that states no length may have been joined at any frame.
    const auto first = static_cast<int64>(header_.number.sample_number);
    if (frames_ == 0 && stated_frames == 0) next_sample_ = first;
    if (is_damaged_ || first != next_sample_) {
      if (frames_ == 0 || frames_ != stated_frames)
        FailHole(fmt::format("a frame is missing or fails its checksum after sample {}", frames_));
      shortfall = kPastItsLength;
      return false;
    }
    next_sample_ += header_.blocksize, frames_ += header_.blocksize;
    uint64 end = 0;
    if (FLAC__stream_decoder_get_decode_position(flac_.get(), &end) != 0)
      end_ = static_cast<int64>(end);
    return true;
  }

  template <class Real>
  void DecodeAs(std::vector<Real>* block) {
    if (!NextFrame()) return block->clear();
    const Real scale = std::ldexp(Real{2}, -static_cast<int>(header_.bits_per_sample));
    const int64 count = header_.blocksize;
    block->resize(count * channels);
    for (int64 c = 0; c < channels; ++c) {
      for (int64 n = 0; n < count; ++n)
        (*block)[n * channels + c] = scale * static_cast<Real>(samples_[c * count + n]);
    }
  }

  AudioBytes* bytes_;
  bool is_ogg_;
  bool is_damaged_ = false;
  bool has_frame_ = false;
  FLAC__FrameHeader header_{};
  std::vector<int32> samples_;  ///< of the frame, channel by channel
  int64 frames_ = 0;
  int64 next_sample_ = 0;
  int64 end_ = 0;  ///< of the last whole frame, in bytes
  std::unique_ptr<FLAC__StreamDecoder, decltype(&FLAC__stream_decoder_delete)> flac_{
      FLAC__stream_decoder_new(), FLAC__stream_decoder_delete};
};

}  // namespace

std::unique_ptr<Decoder> OpenFlac(AudioBytes* bytes) {
  return std::make_unique<FlacDecoder>(bytes);
}

}  // namespace doppio::detail
