#include "doppio/io/audio.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <mutex>

#include "doppio/base/check.h"

namespace doppio {
namespace {

using detail::Fail;
using File = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

File Open(const std::filesystem::path& path, SF_INFO* info) {
  static std::mutex mutex;  // The reason for a failed open is a global of libsndfile.
  const std::lock_guard lock(mutex);
  File file(sf_open(path.c_str(), SFM_READ, info), sf_close);
  if (!file) Fail("{}: cannot be read as audio: {}", path.string(), sf_strerror(nullptr));
  return file;
}

/// Interleaved. Memory follows the data, not the length that the header claims.
std::vector<float> Decode(SNDFILE* file, const SF_INFO& info) {
  const sf_count_t block = std::max((1 << 16) / info.channels, 1);
  std::vector<float> samples;
  sf_count_t frames = 0;
  for (sf_count_t got = block; got == block; frames += got) {
    if (frames + block > std::numeric_limits<int32>::max()) Fail("has over 2^31 samples a channel");
    samples.resize((frames + block) * info.channels);
    got = sf_readf_float(file, samples.data() + frames * info.channels, block);
    if (sf_error(file) != SF_ERR_NO_ERROR) {
      Fail("is damaged after sample {}: {}", frames + got, sf_strerror(file));
    }
  }
  // Other formats' lengths are estimates, or are taken from the size of the file.
  const bool exact =
      (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC && info.frames != SF_COUNT_MAX;
  if (exact && frames < info.frames) Fail("ends after {} of its {} samples", frames, info.frames);
  if (frames == 0) Fail("has no samples");
  samples.resize(frames * info.channels);
  const auto bad =
      std::find_if(samples.begin(), samples.end(), [](float x) { return !std::isfinite(x); });
  if (bad != samples.end()) Fail("sample {} is {}", (bad - samples.begin()) / info.channels, *bad);
  return samples;
}

}  // namespace

Audio ReadAudio(const std::filesystem::path& path) {
  SF_INFO info{};
  const File file = Open(path, &info);
  const std::vector<float> interleaved =
      detail::WithPlace(path.string(), [&] { return Decode(file.get(), info); });
  const auto frames = static_cast<int32>(interleaved.size() / info.channels);
  Audio audio{info.samplerate, Matrix<float>(SubMatrix<float>(interleaved.data(), frames,
                                                              info.channels, info.channels),
                                             kTrans)};
  audio.samples.Scale(32768);
  return audio;
}

int32 ReadSampleRate(const std::filesystem::path& path) {
  SF_INFO info{};
  Open(path, &info);
  return info.samplerate;
}

}  // namespace doppio
