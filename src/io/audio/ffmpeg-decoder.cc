// Decodes with FFmpeg, which is loaded by the first file that needs it. It is given the bytes and
// the demuxer, never a name, so it cannot follow a playlist or open anything else.

#include <dlfcn.h>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <mutex>
#include <span>

#include "base/loaded-function.h"
#include "base/text.h"
#include "io/audio/containers.h"
#include "io/audio/decoders.h"

#define DOPPIO_AV_VERSION AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR)

/// The function of that name, with the type that its header gives it.
#define DOPPIO_AV(name) DOPPIO_LOADED_FUNCTION(name, dlsym(Ffmpeg(), #name))

namespace doppio::detail {
namespace {

/// It brings libavcodec and libavutil with it. Null if it is not installed.
void* Ffmpeg() {
  static void* const kLibrary = dlopen("libavformat.so." DOPPIO_AV_VERSION, RTLD_LAZY | RTLD_LOCAL);
  return kLibrary;
}

/// Some demuxers report damage only in their log. While one of these lives, it keeps the first
/// error that its thread logs, and nothing is printed.
class LoggedError {
 public:
  LoggedError() {
    current_ = this;
    DOPPIO_AV(av_log_set_callback)(Take);
  }
  LoggedError(const LoggedError&) = delete;
  LoggedError& operator=(const LoggedError&) = delete;
  ~LoggedError() { current_ = nullptr; }

  /// What was logged since the last call, or else the meaning of `status`; "" if all is well.
  std::string Cause(int status) {
    if (text_[0] == 0 && status < 0) DOPPIO_AV(av_strerror)(status, text_, sizeof(text_));
    std::string cause(Trim(text_));
    text_[0] = 0;
    return cause;
  }

 private:
  static void Take(void* context, int level, const char* format, va_list values) {
    if (current_ == nullptr)
      return DOPPIO_AV(av_log_default_callback)(context, level, format, values);
    if (level > AV_LOG_ERROR || current_->text_[0] != 0) return;
    std::vsnprintf(current_->text_, sizeof(text_), format, values);
  }

  static inline thread_local LoggedError* current_ = nullptr;
  char text_[200] = {};
};

template <class Sample>
void Interleave(const AVFrame& frame, bool is_planar, std::vector<float>* block) {
  // Integers have a full scale of 2^(bits - 1), and bytes are unsigned.
  constexpr float kScale =
      std::is_integral_v<Sample> ? 1.0F / (uint64{1} << (8 * sizeof(Sample) - 1)) : 1;
  constexpr float kZero = std::is_unsigned_v<Sample> ? 1 : 0;
  const int64 channels = frame.ch_layout.nb_channels, step = is_planar ? 1 : channels;
  block->resize(frame.nb_samples * channels);
  for (int64 c = 0; c < channels; ++c) {
    const Sample* from =
        reinterpret_cast<Sample*>(frame.extended_data[is_planar ? c : 0]) + (is_planar ? 0 : c);
    for (int64 n = 0; n < frame.nb_samples; ++n)
      (*block)[n * channels + c] = kScale * static_cast<float>(from[n * step]) - kZero;
  }
}

/// FFmpeg allocates what a header claims, up to a limit that holds for the whole process. It is
/// lowered only while one of these lives.
class AllocationLimit {
 public:
  AllocationLimit() { Count(1); }
  AllocationLimit(const AllocationLimit&) = delete;
  AllocationLimit& operator=(const AllocationLimit&) = delete;
  ~AllocationLimit() { Count(-1); }

 private:
  static void Count(int change) {
    static std::mutex mutex;
    static int alive = 0;
    const std::scoped_lock lock(mutex);
    alive += change;
    DOPPIO_AV(av_max_alloc)(alive > 0 ? 1 << 27 : INT_MAX);  // An index of 5 million packets.
  }
};

/// FFmpeg's objects, which are freed even if opening fails half way.
struct FfmpegObjects {
  FfmpegObjects() = default;
  FfmpegObjects(const FfmpegObjects&) = delete;
  FfmpegObjects& operator=(const FfmpegObjects&) = delete;
  ~FfmpegObjects() {
    const LoggedError quiet;
    DOPPIO_AV(av_frame_free)(&frame);
    DOPPIO_AV(av_packet_free)(&packet);
    DOPPIO_AV(avcodec_free_context)(&codec);
    DOPPIO_AV(avformat_close_input)(&file);
    if (io != nullptr) DOPPIO_AV(av_freep)(&io->buffer);
    DOPPIO_AV(avio_context_free)(&io);
  }

  AVIOContext* io = nullptr;
  AVFormatContext* file = DOPPIO_AV(avformat_alloc_context)();
  AVCodecContext* codec = nullptr;
  AVPacket* packet = DOPPIO_AV(av_packet_alloc)();
  AVFrame* frame = DOPPIO_AV(av_frame_alloc)();
};

class FfmpegDecoder : public Decoder {
 public:
  FfmpegDecoder(AudioBytes* bytes, const FileFormat& format) : bytes_(bytes), format_(format) {
    LoggedError log;
    OpenFile(&log);
    OpenCodec(&log);
    // Only a decoded frame shows the true rate of HE-AAC, or any rate of a bare stream.
    if (!NextFrame(&log))
      Fail("it is {}, but has no samples{}{}", format.name, shortfall.empty() ? "" : ": ",
           shortfall);
    sample_rate = av_.frame->sample_rate;
    channels = av_.frame->ch_layout.nb_channels;
    if (sample_rate <= 0 || channels <= 0)
      Fail("claims {} channels at {} Hz", channels, sample_rate);
    const double seconds = stream_->duration > 0 ? Seconds(stream_->duration)
                                                 : 1.0 * av_.file->duration / AV_TIME_BASE;
    expected_frames = std::llround(std::clamp(seconds * sample_rate, 0.0, 1e15));
    if (Is("nistsphere") || Is("wv"))
      stated_frames = IsPlaceholder(expected_frames) ? 0 : expected_frames;
  }

  void Decode(std::vector<float>* block) override {
    LoggedError log;
    if (!std::exchange(has_first_, false) && !NextFrame(&log)) return block->clear();
    const AVFrame& frame = *av_.frame;
    if (frame.sample_rate != sample_rate || frame.ch_layout.nb_channels != channels) {
      Fail("is damaged, or changes its rate or its channels");
    }
    CheckTime(frame);
    const auto type = static_cast<AVSampleFormat>(frame.format);
    const bool is_planar = DOPPIO_AV(av_sample_fmt_is_planar)(type) != 0;
    switch (DOPPIO_AV(av_get_packed_sample_fmt)(type)) {
      case AV_SAMPLE_FMT_U8:
        return Interleave<uint8>(frame, is_planar, block);
      case AV_SAMPLE_FMT_S16:
        return Interleave<int16>(frame, is_planar, block);
      case AV_SAMPLE_FMT_S32:
        return Interleave<int32>(frame, is_planar, block);
      case AV_SAMPLE_FMT_FLT:
        return Interleave<float>(frame, is_planar, block);
      case AV_SAMPLE_FMT_DBL:
        return Interleave<double>(frame, is_planar, block);
      default:
        return Interleave<int64>(frame, is_planar, block);
    }
  }

 private:
  bool Is(std::string_view demuxer) const { return format_.demuxer == demuxer; }
  double Seconds(int64 ticks) const {
    return static_cast<double>(ticks) * av_q2d(stream_->time_base);
  }

  void CheckOpened(int status, LoggedError* log) const {
    bytes_->ThrowIfFailed();
    const std::string cause = log->Cause(status);  // Odd metadata are logged too, and do no harm.
    if (status < 0) Fail("it is {}, but damaged or cut short: {}", format_.name, cause);
  }

  void OpenFile(LoggedError* log) {
    constexpr int kBufferBytes = 1 << 15;
    bytes_->Seek(0, SEEK_SET);
    av_.io = DOPPIO_AV(avio_alloc_context)(
        static_cast<uint8*>(DOPPIO_AV(av_malloc)(kBufferBytes)), kBufferBytes, 0, bytes_,
        [](void* bytes, uint8* to, int count) {
          const auto got = static_cast<int>(static_cast<AudioBytes*>(bytes)->Read(to, count));
          return got > 0 ? got : AVERROR_EOF;
        },
        nullptr,
        [](void* opaque, int64 offset, int whence) {
          auto* bytes = static_cast<AudioBytes*>(opaque);
          return whence == AVSEEK_SIZE ? bytes->Size()
                                       : bytes->Seek(offset, whence & ~AVSEEK_FORCE);
        });
    if (!av_.io || !av_.io->buffer || !av_.file || !av_.packet || !av_.frame)
      throw std::bad_alloc();
    av_.file->pb = av_.io;
    av_.file->io_open = [](AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
      return AVERROR(EPERM);
    };
    // Packets come as the file has them, with no times made up. Only AMR needs a parser to find
    // them.
    if (!Is("amr")) av_.file->flags |= AVFMT_FLAG_NOPARSE | AVFMT_FLAG_NOFILLIN;
    const AVInputFormat* demuxer = DOPPIO_AV(av_find_input_format)(format_.demuxer);
    if (demuxer == nullptr) Fail("it is {}, which this FFmpeg lacks", format_.name);
    CheckOpened(DOPPIO_AV(avformat_open_input)(&av_.file, "", demuxer, nullptr), log);
    for (AVStream* stream : std::span(av_.file->streams, av_.file->nb_streams)) {
      if (stream_ == nullptr && stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO)
        stream_ = stream;
      if (stream != stream_) stream->discard = AVDISCARD_ALL;
    }
    if (stream_ == nullptr) Fail("has no audio track");
    const int packets = DOPPIO_AV(avformat_index_get_entries_count)(stream_);
    const AVIndexEntry* last = DOPPIO_AV(avformat_index_get_entry)(stream_, packets - 1);
    if (last != nullptr && last->pos + last->size > bytes_->Size()) index_is_cut_ = true;
  }

  void OpenCodec(LoggedError* log) {
    const AVCodec* codec = DOPPIO_AV(avcodec_find_decoder)(stream_->codecpar->codec_id);
    if (codec == nullptr) {
      Fail("it is {}, in a coding that neither libsndfile nor FFmpeg has{}", format_.name,
           Is("nistsphere") ? "; sph2pipe converts it" : "");
    }
    av_.codec = DOPPIO_AV(avcodec_alloc_context3)(codec);
    if (av_.codec == nullptr) throw std::bad_alloc();
    CheckOpened(DOPPIO_AV(avcodec_parameters_to_context)(av_.codec, stream_->codecpar), log);
    av_.codec->pkt_timebase = stream_->time_base;
    av_.codec->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    av_.codec->thread_count = 1;
    CheckOpened(DOPPIO_AV(avcodec_open2)(av_.codec, codec, nullptr), log);
    // The demuxer counts the padding at this rate, and that of Opus is not what its header says.
    stream_->codecpar->sample_rate = av_.codec->sample_rate;
  }

  /// False at the end.
  bool NextFrame(LoggedError* log) {
    while (true) {
      const int status = DOPPIO_AV(avcodec_receive_frame)(av_.codec, av_.frame);
      if (status == 0 && av_.frame->nb_samples > 0) return true;
      if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) NoteDecoding(status, log);
      if (status != 0 && has_ended_) return false;
      if (status == AVERROR(EAGAIN)) SendPacket(log);
    }
  }

  void Note(const std::string& cause) {
    if (shortfall.empty()) shortfall = cause;
  }

  void NoteDecoding(int status, LoggedError* log) {
    const std::string cause = log->Cause(status);
    if (status < 0 && !shortfall.empty() && !has_ended_) FailHole(shortfall);
    if (status < 0) Note(cause);
  }

  /// After a fault it reads on, to learn whether audio follows.
  void SendPacket(LoggedError* log) {
    constexpr int kMostFailures = 1000;
    const AVPacket& packet = *av_.packet;
    log->Cause(0);
    for (int failures = 0; failures < kMostFailures;) {
      DOPPIO_AV(av_packet_unref)(av_.packet);
      const int status = DOPPIO_AV(av_read_frame)(av_.file, av_.packet);
      bytes_->ThrowIfFailed();
      Note(log->Cause(status == AVERROR_EOF ? 0 : status));
      if (status == AVERROR_EOF) break;
      failures += status < 0;
      if (status < 0 || packet.stream_index != stream_->index || packet.size == 0) continue;
      if (packet.pos != packet_end_) CheckBareStream();
      if (!shortfall.empty()) FailHole(shortfall);
      packet_end_ = packet.pos + packet.size;
      // These two may have no stated length, and so end within a packet of any size.
      if ((packet.flags & AV_PKT_FLAG_CORRUPT) == 0 || Is("caf") || Is("wav")) {
        return NoteDecoding(DOPPIO_AV(avcodec_send_packet)(av_.codec, &packet), log);
      }
      Note(fmt::format("the packet at byte {} is not whole", packet.pos));
    }
    CheckBareStream();
    if (index_is_cut_) Note("its index lists audio past its end");
    has_ended_ = true;
    DOPPIO_AV(avcodec_send_packet)(av_.codec, nullptr);
  }

  /// The demuxer of bare AAC passes over whatever is no frame.
  void CheckBareStream() {
    if (Is("aac") && !IsMetadata(bytes_->At(packet_end_, kMetadataLookahead))) {
      Note(fmt::format("there is no frame at byte {}", packet_end_));
    }
  }

  /// Browsers and phones stamp packets by the wall clock, so small jumps are usual. But Opus
  /// decodes any bytes, and there damage shows as a frame of a new size that does not fill its
  /// time.
  void CheckTime(const AVFrame& frame) {
    constexpr double kLongestJump = 0.2, kRounding = 0.002;
    if (frame.pts != AV_NOPTS_VALUE && (Is("mov") || Is("matroska"))) {
      const double now = Seconds(frame.pts), jump = now - next_time_;
      if (jump > kLongestJump || (size_changed_ && std::abs(jump) > kRounding)) {
        FailHole(fmt::format("it jumps from {:.2f} s to {:.2f} s", next_time_, now));
      }
      next_time_ = now;
    }
    next_time_ += 1.0 * frame.nb_samples / sample_rate;
    // The first frames are short of the encoder's delay.
    size_changed_ =
        ++frames_ > 2 && frame.nb_samples != last_size_ && av_.codec->codec_id == AV_CODEC_ID_OPUS;
    last_size_ = frame.nb_samples;
  }

  AudioBytes* bytes_;
  const FileFormat& format_;
  AllocationLimit limit_;
  FfmpegObjects av_;
  AVStream* stream_ = nullptr;
  int64 packet_end_ = 0;
  double next_time_ = std::numeric_limits<double>::infinity();
  int64 frames_ = 0;
  int32 last_size_ = 0;
  bool size_changed_ = false;
  bool index_is_cut_ = false;
  bool has_first_ = true;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Decoder> OpenWithFfmpeg(AudioBytes* bytes, const FileFormat& format) {
  if (Ffmpeg() == nullptr) {
    Fail("it is {}, which needs FFmpeg; install the package libavformat{}", format.name,
         DOPPIO_AV_VERSION);
  }
  return std::make_unique<FfmpegDecoder>(bytes, format);
}

}  // namespace doppio::detail
