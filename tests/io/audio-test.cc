#include "doppio/io/audio.h"

#include <sndfile.h>

#include <cmath>

#include "doppio/io/resample.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using AudioFile = Test;
using RealAudio = WithReference;

TEST_F(AudioFile, KeepsKaldisScaleAndSplitsChannels) {
  const Audio audio = ReadAudio(WriteWav("a.wav", 22050, {1, -32768, 2, 32767, 3, 0}, 2));
  EXPECT_EQ(audio.sample_rate, 22050);
  EXPECT_THAT(Elements(audio.samples), testing::ElementsAre(1, 2, 3, -32768, 32767, 0));
}

TEST_F(AudioFile, MonoIsTheMeanOfTheChannelsInAnyFormat) {
  const auto read = [&](int format, const std::vector<double>& samples, int32 limit = 9) {
    SF_INFO info{0, 8000, 3, format, 0, 0};
    SNDFILE* file = sf_open((Dir() / "a").c_str(), SFM_WRITE, &info);
    sf_write_double(file, samples.data(), std::ssize(samples));
    sf_close(file);
    return MonoReader(Dir() / "a").Read(limit);
  };
  const std::vector<double> samples{0.5, 0.25, 0, -0.125, -0.125, -0.5};
  for (const int format : {SF_FORMAT_WAV + SF_FORMAT_FLOAT, SF_FORMAT_WAVEX + SF_FORMAT_PCM_24,
                           SF_FORMAT_RF64 + SF_FORMAT_PCM_32, SF_FORMAT_FLAC + SF_FORMAT_PCM_24,
                           SF_FORMAT_AIFF + SF_FORMAT_PCM_24, SF_FORMAT_CAF + SF_FORMAT_DOUBLE}) {
    EXPECT_THAT(read(format, samples),
                testing::Pointwise(testing::DoubleNear(2e-7), {0.25, -0.25}));
  }
  EXPECT_ERROR(read(SF_FORMAT_WAV + SF_FORMAT_FLOAT, samples, 1), "a: has over 1 samples");
  EXPECT_ERROR(read(SF_FORMAT_WAV + SF_FORMAT_FLOAT, {0, 0, 0, 0, NAN, 0}), "a: sample 1 is nan");
}

TEST(Resample, KeepsAToneInPlace) {
  std::vector<double> tone(88200);
  for (size_t n = 0; n < tone.size(); ++n) tone[n] = std::sin(5000.0 * n / 44100);
  for (const int32 rate : {16000, 48000}) {
    const std::vector<double> found = Resample(tone, 44100, rate);
    ASSERT_EQ(found.size(), 2 * rate);
    double worst = 0;
    for (int32 n = 1000; n < 2 * rate - 1000; ++n) {
      worst = std::max(worst, std::abs(found[n] - std::sin(5000.0 * n / rate)));
    }
    EXPECT_LT(worst, 1e-6);
  }
}

TEST_F(AudioFile, ErrorsNameTheFile) {
  EXPECT_ERROR(ReadAudio(WriteFile("a.wav", "not audio at all")), "a.wav: cannot be read as audio");
  EXPECT_ERROR(ReadAudio(WriteWav("b.wav", 8000, {})), "b.wav: has no samples");
}

TEST_F(RealAudio, FlacHoldsTheSamplesOfTheWav) {
  const Audio wav = ReadAudio(Reference("kaldi-features/7_jackson_0.wav"));
  const std::vector<double> wanted = Elements(wav.samples);
  const std::vector<double> all = Elements(ReadAudio(Reference("fsdd/test/jackson.flac")).samples);
  EXPECT_NE(std::search(all.begin(), all.end(), wanted.begin(), wanted.end()), all.end());
}

TEST_F(RealAudio, ACutFlacIsRefused) {
  const std::string whole = ReadFile(Reference("fsdd/test/theo.flac"));
  EXPECT_ERROR(ReadAudio(WriteFile("cut.flac", whole.substr(0, whole.size() / 2))), "cut.flac: ");
}

}  // namespace
}  // namespace doppio::test
