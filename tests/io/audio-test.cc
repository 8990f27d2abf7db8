#include "doppio/io/audio.h"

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
