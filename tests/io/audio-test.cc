#include "doppio/io/audio.h"

#include <sndfile.h>

#include <cmath>

#include "doppio/io/resample.h"
#include "doppio/io/table.h"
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

/// From a file and from a pipe, which must agree.
std::vector<double> ReadBothWays(const fs::path& path) {
  std::vector<double> samples = Elements(ReadAudio(path).samples);
  EXPECT_EQ(Elements(ReadObject<Audio>("cat " + path.string() + " |", Pipes::kDirect).samples),
            samples);
  return samples;
}

TEST_F(AudioFile, EachFormatReadsFromAFileAndAPipe) {
  std::vector<double> tone(20000);
  for (size_t n = 0; n < tone.size(); ++n) tone[n] = 0.5 * std::sin(0.1 * n);
  // With the largest error in the middle, where full scale is 32768.
  const std::pair<int, double> formats[] = {{SF_FORMAT_WAV + SF_FORMAT_PCM_U8, 400},
                                            {SF_FORMAT_WAV + SF_FORMAT_PCM_16 + SF_ENDIAN_BIG, 2},
                                            {SF_FORMAT_WAV + SF_FORMAT_PCM_24, 0.01},
                                            {SF_FORMAT_WAVEX + SF_FORMAT_PCM_32, 0.01},
                                            {SF_FORMAT_WAVEX + SF_FORMAT_FLOAT, 0.01},
                                            {SF_FORMAT_RF64 + SF_FORMAT_DOUBLE, 0.01},
                                            {SF_FORMAT_WAV + SF_FORMAT_ULAW, 600},
                                            {SF_FORMAT_WAV + SF_FORMAT_IMA_ADPCM, 600},
                                            {SF_FORMAT_NIST + SF_FORMAT_PCM_16, 2},
                                            {SF_FORMAT_FLAC + SF_FORMAT_PCM_24, 0.01},
                                            {SF_FORMAT_OGG + SF_FORMAT_VORBIS, 1500},
                                            {SF_FORMAT_MPEG + SF_FORMAT_MPEG_LAYER_III, 1500}};
  for (const auto& [format, tolerance] : formats) {
    SCOPED_TRACE(testing::Message() << std::hex << format);
    SF_INFO info{0, 16000, 1, format, 0, 0};
    SNDFILE* file = sf_open((Dir() / "a").c_str(), SFM_WRITE, &info);
    sf_write_double(file, tone.data(), std::ssize(tone));
    sf_close(file);
    const std::vector<double> found = ReadBothWays(Dir() / "a");
    ASSERT_GE(found.size(), tone.size());
    for (size_t n = 5000; n < 15000; ++n) ASSERT_NEAR(found[n], 32768 * tone[n], tolerance) << n;
  }
}

TEST_F(AudioFile, PlaceholdersAndFillerChunksChangeNothing) {
  const std::string plain = ReadFile(WriteWav("a.wav", 8000, {1, 2, 3}));
  const auto word = [](uint32 value) { return std::string(reinterpret_cast<char*>(&value), 4); };
  const auto with = [&](uint32 riff, const std::string& filler, uint32 data,
                        const std::string& tail) {
    return "RIFF" + word(riff) + "WAVE" + filler + plain.substr(12, 24) + filler + "data" +
           word(data) + plain.substr(44) + tail;
  };
  const std::string padded = "JUNK" + word(3) + std::string(4, '\0');
  const std::string whole = with(78, padded, 6, "LIST" + word(4) + "abcd");
  for (const std::string& bytes :
       {whole, with(64, "JUNK" + word(3) + "odd", 6, ""), with(0, "", 2, ""), with(36, "", 0, ""),
        with(~0U, padded, ~0U, ""), with(0x7FFFF024, "", 0x7FFFF000, "")}) {
    EXPECT_THAT(ReadBothWays(WriteFile("b.wav", bytes)), testing::ElementsAre(1, 2, 3));
  }
  RandomAccessTableReader<Audio> table("ark:" +
                                       WriteFile("x", "a " + whole + "b " + whole).string());
  EXPECT_EQ(table.Value("b").samples.NumCols(), 3);
}

TEST_F(AudioFile, ACutWavIsRefusedOrFilledWithZeros) {
  const fs::path cut =
      WriteFile("cut.wav", ReadFile(WriteWav("a.wav", 8000, {1, 2, 3})).substr(0, 49));
  EXPECT_ERROR(ReadAudio(cut), "cut.wav: is cut short");
  EXPECT_ERROR(MonoReader(cut).Read(9), "it has 5 bytes of samples, but its header claims 6");
  EXPECT_THAT(MonoReader(cut).Read(9, /*fill_cut_wav=*/true),
              testing::ElementsAre(0x1p-15, 0x1p-14, 0));
}

TEST_F(AudioFile, NoCompressedAudioIsLostUnnoticed) {
  Vector<double> samples(400000);  // Loud and then silent, so the bit rate falls.
  samples.Range(0, 40000).SetRandUniform();
  const auto encode = [&](int format) {
    SF_INFO info{0, 44100, 1, format, 0, 0};
    SNDFILE* file = sf_open((Dir() / "a").c_str(), SFM_WRITE, &info);
    sf_write_double(file, samples.Data(), samples.Dim());
    sf_close(file);
    return ReadFile(Dir() / "a");
  };
  const auto count = [&](const std::string& bytes) {
    return MonoReader(WriteFile("b", bytes)).Read(1 << 20).size();
  };
  const std::string mp3 = encode(SF_FORMAT_MPEG + SF_FORMAT_MPEG_LAYER_III);
  const std::string ogg = encode(SF_FORMAT_OGG + SF_FORMAT_VORBIS);
  for (const std::string& whole : {mp3, ogg, encode(SF_FORMAT_AIFF + SF_FORMAT_PCM_16)}) {
    EXPECT_EQ(count(whole), 400000);
    EXPECT_ERROR(count(whole.substr(0, whole.size() * 9 / 10)), "b: is cut short");
  }
  EXPECT_NEAR(count(std::string(mp3).replace(mp3.find("Xing"), 4, "none")), 400000, 5000);
  EXPECT_NEAR(count(mp3 + mp3), 800000, 5000);
  EXPECT_EQ(count(mp3 + std::string(5000, 'x')), 400000);
  EXPECT_ERROR(count(ogg + ogg), "holds several Ogg streams");
}

TEST_F(AudioFile, IsWrittenIn16BitsOnlyIfThoseHoldIt) {
  const fs::path path = Dir() / "a.wav";
  WriteObject(path, Audio{8000, Parse<Matrix<float>>("[ 1 -1 32767 -32768 ]")});
  EXPECT_EQ(ReadFile(path), ReadFile(WriteWav("b.wav", 8000, {1, -1, 32767, -32768})));
  for (const char* text : {"[ 1.9 -1; 2 3 ]", "[ 1 32768 ]", "[ -4e4 0 ]"}) {
    const Audio deep{8000, Parse<Matrix<float>>(text)};
    WriteObject(path, deep);
    EXPECT_EQ(Elements(ReadAudio(path).samples), Elements(deep.samples));
  }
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

TEST(Resample, KaldisFilterKeepsAToneInPlace) {
  Vector<float> tone(44101);
  for (int32 n = 0; n < tone.Dim(); ++n) tone(n) = std::sin(5000.0 * n / 44100);
  for (const int32 rate : {16000, 48001}) {
    const Vector<float> found = ResampleAsKaldi(tone, 44100, rate);
    ASSERT_EQ(found.Dim(), rate + 1 + rate / 44100);
    for (int32 n = 50; n < rate - 50; ++n) ASSERT_NEAR(found(n), std::sin(5000.0 * n / rate), 2e-3);
  }
  EXPECT_ERROR(ResampleAsKaldi(tone, 2000000000, 16000), "must be from 1 to");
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
