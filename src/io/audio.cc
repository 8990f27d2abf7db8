#include "doppio/io/audio.h"

#include <sndfile.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <span>

#include "doppio/base/check.h"

namespace doppio {
namespace {

using detail::Fail;
using File = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

File Open(const std::filesystem::path& path, SF_INFO* info) {
  if (access(path.c_str(), R_OK) != 0) Fail("{}: {}", path.string(), std::strerror(errno));
  // The reason for a failed open is a global of libsndfile, so that open is done again, alone.
  static std::shared_mutex mutex;
  {
    const std::shared_lock lock(mutex);
    if (File file{sf_open(path.c_str(), SFM_READ, info), sf_close}) return file;
  }
  if (!std::filesystem::is_regular_file(path)) Fail("{}: cannot be read as audio", path.string());
  const std::unique_lock lock(mutex);
  *info = {};
  File file(sf_open(path.c_str(), SFM_READ, info), sf_close);
  if (!file) Fail("{}: cannot be read as audio: {}", path.string(), sf_strerror(nullptr));
  return file;
}

/// Calls take(samples) with each block, interleaved. Memory thus follows the data, and not the
/// length that the header claims.
template <class Real, class Take>
void Decode(SNDFILE* file, const SF_INFO& info, sf_count_t (*read)(SNDFILE*, Real*, sf_count_t),
            int64 max_frames, Take take) {
  const sf_count_t block = std::max((1 << 13) / info.channels, 1);
  std::vector<Real> buffer(block * info.channels);
  sf_count_t frames = 0;
  for (sf_count_t got = block; got == block; frames += got) {
    got = read(file, buffer.data(), block);
    if (sf_error(file) != SF_ERR_NO_ERROR) {
      Fail("is damaged after sample {}: {}", frames + got, sf_strerror(file));
    }
    if (frames + got > max_frames) Fail("has over {} samples a channel", max_frames);
    const std::span<const Real> samples(buffer.data(), got * info.channels);
    const auto bad = std::ranges::find_if(samples, [](Real x) { return !std::isfinite(x); });
    if (bad != samples.end()) {
      Fail("sample {} is {}, which is not finite", frames + (bad - samples.begin()) / info.channels,
           *bad);
    }
    take(samples);
  }
  // Other formats' lengths are estimates, or are taken from the size of the file.
  const bool exact =
      (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC && info.frames != SF_COUNT_MAX;
  if (exact && frames < info.frames) Fail("ends after {} of its {} samples", frames, info.frames);
  if (frames == 0) Fail("has no samples");
}

/// Throws if a WAV file's data chunk claims more than the whole file holds. Converters that write
/// to a pipe put a length near 2^31 or 2^32 there, which claims nothing.
void CheckWavIsWhole(SNDFILE* file, const std::filesystem::path& path) {
  SF_CHUNK_INFO chunk{"data", 4, 0, nullptr};
  SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file, &chunk);
  if (found == nullptr || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR) return;
  std::error_code unknown;
  const auto size = std::filesystem::file_size(path, unknown);
  if (!unknown && chunk.datalen > size && chunk.datalen < 0x7FFF0000) {
    Fail("is cut short: it has {} bytes, but its header claims {} of samples", size, chunk.datalen);
  }
}

}  // namespace

Audio ReadAudio(const std::filesystem::path& path) {
  SF_INFO info{};
  const File file = Open(path, &info);
  std::vector<float> interleaved;
  detail::WithPlace(path.string(), [&] {
    Decode(file.get(), info, sf_readf_float, std::numeric_limits<int32>::max(), [&](auto samples) {
      interleaved.insert(interleaved.end(), samples.begin(), samples.end());
    });
  });
  const auto frames = static_cast<int32>(interleaved.size() / info.channels);
  Audio audio{info.samplerate, Matrix<float>(SubMatrix<float>(interleaved.data(), frames,
                                                              info.channels, info.channels),
                                             kTrans)};
  audio.samples.Scale(32768);
  return audio;
}

struct MonoReader::Source {
  std::filesystem::path path;
  SF_INFO info{};
  File file = Open(path, &info);
};

MonoReader::MonoReader(const std::filesystem::path& path) : source_(new Source{path}) {}

MonoReader::~MonoReader() = default;

int32 MonoReader::SampleRate() const { return source_->info.samplerate; }

int64 MonoReader::ExpectedSamples() const {
  const SF_INFO& info = source_->info;
  return info.seekable != 0 && info.frames != SF_COUNT_MAX ? info.frames : 0;
}

std::vector<double> MonoReader::Read(int32 max_samples) {
  return detail::WithPlace(source_->path.string(), [&] {
    if (ExpectedSamples() > max_samples) Fail("has over {} samples a channel", max_samples);
    CheckWavIsWhole(source_->file.get(), source_->path);
    const int32 channels = source_->info.channels;
    std::vector<double> mono;
    mono.reserve(ExpectedSamples());
    Decode(source_->file.get(), source_->info, sf_readf_double, max_samples, [&](auto samples) {
      const size_t frames = samples.size() / channels;
      mono.resize(mono.size() + frames);
      double* sums = mono.data() + mono.size() - frames;
      for (int32 c = 0; c < channels; ++c) {
        for (size_t n = 0; n < frames; ++n) sums[n] += samples[n * channels + c];
      }
      for (size_t n = 0; n < frames; ++n) sums[n] /= channels;
    });
    return mono;
  });
}

int32 ReadSampleRate(const std::filesystem::path& path) {
  SF_INFO info{};
  Open(path, &info);
  return info.samplerate;
}

}  // namespace doppio
