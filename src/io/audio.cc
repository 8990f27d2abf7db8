#include "doppio/io/audio.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "doppio/base/check.h"
#include "doppio/base/log.h"
#include "doppio/io/audio-decoder.h"
#include "doppio/io/audio-stream.h"

namespace doppio {
namespace {

using detail::AudioDecoder;
using detail::Fail;
using detail::Input;
using detail::WithPlace;

constexpr int64 kMaxSamples = std::numeric_limits<int32>::max();

detail::StreamName FileNamed(const std::filesystem::path& path) {
  return {detail::StreamName::kFile, path.string()};
}

void CheckFrames(int64 frames, int64 limit) {
  if (frames > limit) Fail("has over {} samples a channel", limit);
}

/// Room for at least `needed` frames. It follows the data, and not a length that a header only
/// claims.
int64 RoomFor(const AudioDecoder& decoder, int64 needed) {
  const int64 expected = decoder.ExpectedFrames();
  if (needed <= expected && decoder.HasExpectedFrames()) return expected;
  if (needed > expected) return 2 * needed;
  return std::min(expected, std::max(8 * needed, (int64{1} << 24) / decoder.Channels()));
}

void ResizeKeeping(int32 channels, int64 frames, int32 kept, Matrix<float>* samples) {
  Matrix<float> resized(channels, static_cast<int32>(frames), kUndefined);
  if (kept > 0) resized.ColRange(0, kept).CopyFromMat(samples->ColRange(0, kept));
  *samples = std::move(resized);
}

}  // namespace

Audio detail::DecodeAudio(Input* input, bool alone) {
  AudioDecoder decoder(input, alone);
  const int32 channels = decoder.Channels();
  if (decoder.HasExpectedFrames()) CheckFrames(decoder.ExpectedFrames(), kMaxSamples);
  Audio audio{decoder.SampleRate(), {}};
  std::vector<float> room;
  int32 done = 0;
  for (auto block = decoder.Read(&room); !block.empty(); block = decoder.Read(&room)) {
    const int64 frames = std::ssize(block) / channels;
    CheckFrames(done + frames, kMaxSamples);
    if (done + frames > audio.samples.NumCols()) {
      ResizeKeeping(channels, std::min(RoomFor(decoder, done + frames), kMaxSamples), done,
                    &audio.samples);
    }
    for (int32 c = 0; c < channels; ++c) {
      float* row = audio.samples.RowData(c) + done;
      for (int64 n = 0; n < frames; ++n) row[n] = 32768 * block[n * channels + c];
    }
    done += static_cast<int32>(frames);
  }
  if (done < audio.samples.NumCols()) ResizeKeeping(channels, done, done, &audio.samples);
  if (!decoder.Shortfall().empty()) {
    if (!alone) Fail("the WAV file {}", decoder.Shortfall());
    Warn(fmt::format("{}: {}; using what is there", input->Name(), decoder.Shortfall()));
  }
  return audio;
}

void detail::WriteWav(std::ostream& out, const Audio& audio) {
  const int32 channels = audio.samples.NumRows(), frames = audio.samples.NumCols();
  const int64 bytes = int64{2} * channels * frames;
  if (bytes == 0 || bytes >= 0x7FFF0000 || channels > 1024 || audio.sample_rate <= 0) {
    Fail("cannot write {} channels of {} samples at {} Hz as WAV", channels, frames,
         audio.sample_rate);
  }
  out << WavHeader::Pcm16(audio.sample_rate, channels).Bytes(static_cast<uint32>(bytes));
  std::vector<int16> interleaved(bytes / 2);
  for (int32 c = 0; c < channels; ++c) {
    const float* row = audio.samples.RowData(c);
    for (int64 n = 0; n < frames; ++n) {
      interleaved[n * channels + c] =
          static_cast<int16>(Smaller(32767.0F, Larger(-32768.0F, row[n])));
    }
  }
  WriteArray(out, interleaved.data(), std::ssize(interleaved));
}

Audio ReadAudio(const std::filesystem::path& path) {
  Input input(FileNamed(path));
  return WithPlace(input.Name(), [&] { return detail::DecodeAudio(&input, /*alone=*/true); });
}

struct MonoReader::Source {
  explicit Source(const std::filesystem::path& path) : input(FileNamed(path)) {
    WithPlace(input.Name(), [&] { decoder = std::make_unique<AudioDecoder>(&input, true); });
  }

  Input input;
  std::unique_ptr<AudioDecoder> decoder;
};

MonoReader::MonoReader(const std::filesystem::path& path) : source_(new Source(path)) {}

MonoReader::~MonoReader() = default;

int32 MonoReader::SampleRate() const { return source_->decoder->SampleRate(); }

int64 MonoReader::ExpectedSamples() const { return source_->decoder->ExpectedFrames(); }

std::vector<double> MonoReader::Read(int32 max_samples) {
  return WithPlace(source_->input.Name(), [&] {
    AudioDecoder& decoder = *source_->decoder;
    CheckFrames(ExpectedSamples(), max_samples);
    const int32 channels = decoder.Channels();
    std::vector<double> mono, room;
    mono.reserve(RoomFor(decoder, 0));
    for (auto block = decoder.Read(&room); !block.empty(); block = decoder.Read(&room)) {
      const int64 frames = std::ssize(block) / channels;
      CheckFrames(std::ssize(mono) + frames, max_samples);
      mono.resize(mono.size() + frames);
      double* sums = mono.data() + mono.size() - frames;
      for (int32 c = 0; c < channels; ++c) {
        for (int64 n = 0; n < frames; ++n) sums[n] += block[n * channels + c];
      }
      for (int64 n = 0; n < frames; ++n) sums[n] /= channels;
    }
    if (!decoder.Shortfall().empty()) Fail("{}", decoder.Shortfall());
    return mono;
  });
}

int32 ReadSampleRate(const std::filesystem::path& path) { return MonoReader(path).SampleRate(); }

}  // namespace doppio
