// Each format that people bring: read whole, with tags, from pipes, and when cut or damaged.

#include <sndfile.h>

#include "doppio/io/table.h"
#include "io/audio/audio-stream.h"
#include "io/audio/wav-header.h"
#include "support/encoded.h"

namespace doppio::test {
namespace {

struct AudioFormat {
  /// What of the audio's loss the format can show. Each level includes those before it.
  enum Shows { kNothing, kLostFrames, kLostEnd, kAnyChange };

  const char* name;
  const char* options;  ///< ffmpeg's
  Shows shows;
  bool is_lossless = false;
};

using enum AudioFormat::Shows;
constexpr AudioFormat kAudioFormats[] = {
    {"Wav", "-f wav", kLostEnd, true},
    {"Rf64", "-rf64 always -f wav", kLostEnd, true},
    {"W64", "-f w64", kLostEnd, true},
    {"Aiff", "-f aiff", kLostEnd, true},
    {"Au", "-f au", kLostEnd, true},
    {"Caf", "-f caf", kLostEnd, true},
    {"Sphere", "", kLostEnd, true},
    {"Shorten", "", kLostEnd, true},
    {"Flac", "-f flac", kAnyChange, true},
    {"OggFlac", "-c:a flac -page_duration 200000 -f ogg", kAnyChange, true},
    {"WavPack", "-f wv", kAnyChange, true},
    {"Alac", "-c:a alac -f ipod", kLostEnd, true},
    {"Vorbis", "-c:a libvorbis -page_duration 200000 -f ogg", kAnyChange},
    {"Opus", "-ar 48000 -page_duration 200000 -f opus", kAnyChange},
    {"Mp3", "-f mp3", kLostEnd},
    {"Mp3WithNoLength", "-write_xing 0 -f mp3", kLostFrames},
    {"AdpcmWav", "-c:a adpcm_ms -f wav", kLostEnd},
    {"G722Wav", "-c:a g722 -f wav", kLostEnd},
    {"M4a", "-f ipod", kLostEnd},
    {"StereoM4a", "-ac 2 -ar 44100 -movflags +faststart -f ipod", kLostEnd},
    {"Mp4Video", "-f lavfi -i testsrc=d=2:s=32x32 -c:v mpeg4 -f mp4", kLostEnd},
    {"Mp4Fragments", "-movflags empty_moov -frag_duration 500000 -f mp4 -", kLostFrames},
    {"Mp4Opus", "-c:a libopus -movflags +faststart -f mp4", kLostEnd},
    {"Aac", "-f adts", kLostFrames},
    {"Webm", "-f webm", kLostEnd},
    {"BrowserWebm", "-live 1 -cluster_time_limit 500 -f webm -", kLostFrames},
    {"PipedWav", "-f wav -", kNothing, true},
    {"PipedW64", "-f w64 -", kNothing, true},
    {"PipedAiff", "-f aiff -", kNothing, true},
    {"PipedAu", "-f au -", kNothing, true},
    {"PipedCaf", "-f caf -", kNothing, true},
    {"PipedFlac", "-f flac -", kLostFrames, true}};

class WithSweep : public Test {
 protected:
  std::vector<double> Read(const std::string& bytes) const {
    return Elements(ReadAudio(WriteFile("in", bytes)).samples);
  }

  /// As Kaldi's programs do.
  std::vector<double> ReadWithWarning(const std::string& bytes, std::string* warning) const {
    std::vector<double> samples;
    testing::internal::CaptureStderr();
    ErrorOf([&] {
      samples = Elements(ReadObject<detail::KaldiAudio>(WriteFile("in", bytes)).samples);
    });
    *warning = testing::internal::GetCapturedStderr();
    return samples;
  }

  const std::vector<float> sweep_ = Sweep(32768);
  const std::vector<double> plain_{sweep_.begin(), sweep_.end()};
  const fs::path wav_ = WriteWav("sweep.wav", 16000, sweep_);
};

class EachFormat : public WithSweep, public testing::WithParamInterface<AudioFormat> {
 protected:
  std::string File() const {
    const std::string_view name = GetParam().name;
    if (name == "Shorten") return Shortened(sweep_);
    if (name == "Mp4Video") {
      return OutputOf(Dir(), fmt::format("ffmpeg -nostdin -v error -i sweep.wav {} v && cat v",
                                         GetParam().options));
    }
    if (name != "Sphere") return Encoded(wav_, GetParam().options);
    SF_INFO info{0, 16000, 1, SF_FORMAT_NIST + SF_FORMAT_PCM_16, 0, 0};
    SNDFILE* file = sf_open((Dir() / "sphere").c_str(), SFM_WRITE, &info);
    const std::vector<int16> samples(sweep_.begin(), sweep_.end());
    sf_write_short(file, samples.data(), std::ssize(samples));
    sf_close(file);
    return ReadFile(Dir() / "sphere");
  }
};

TEST_P(EachFormat, GivesFfmpegsSamplesFromAFileOrAPipeAndWithTags) {
  const std::string file = File();
  testing::internal::CaptureStderr();
  const Audio audio = ReadAudio(WriteFile("in", file));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  const std::vector<double> found = Elements(audio.samples);
  if (GetParam().is_lossless) {
    EXPECT_TRUE(found == plain_);
  } else {
    OutputOf(Dir(), "ffmpeg -nostdin -v error -i in -c:a pcm_f32le decoded.wav");
    const Audio expected = ReadAudio(Dir() / "decoded.wav");
    EXPECT_EQ(audio.sample_rate, expected.sample_rate);
    ASSERT_EQ(audio.samples.NumCols(), expected.samples.NumCols());
    // Opus has two decoders, which need not agree to the bit.
    EXPECT_LT(RelativeError(ToHost(audio.samples), ToHost(expected.samples)), 1e-3);
  }
  const std::string path = (Dir() / "in").string();
  EXPECT_EQ(ReadObject<detail::AudioLength>(path).frames, audio.samples.NumCols());
  EXPECT_TRUE(Elements(ReadObject<Audio>("cat " + path + " |", Pipes::kDirect).samples) == found);

  using namespace std::string_literals;
  const std::string id3v2 = "ID3\3\0\0\0\0\1\0TIT2\0\0\0\3\0\0\0hi"s + std::string(115, '\0');
  const std::string id3v1 = "TAGtitle" + std::string(120, '\0');
  const std::string ape =
      "\2\0\0\0\0\0\0\0Title\0hiAPETAGEX\xD0\7\0\0\x30\0\0\0\1"s + std::string(15, '\0');
  EXPECT_TRUE(Read(id3v2 + file) == found);
  EXPECT_TRUE(Read(file + id3v1) == found);
  EXPECT_TRUE(Read(id3v2 + file + ape + id3v1) == found);
}

TEST_P(EachFormat, LosesNoAudioInSilence) {
  const std::string file = File();
  const std::vector<double> whole = Read(file);
  const AudioFormat::Shows shows = GetParam().shows;
  int32 refused = 0;
  for (uint64 i = 0; i < 80; ++i) {
    const auto [position, choice] = detail::RandomStream{22, 0}.At(i);
    // Past the header, where a changed bit can make a sound file of another rate or length. A file
    // that states no length may end anywhere, so it keeps some audio after the damage.
    const size_t first = file.size() / 5, span = file.size() * (shows >= kLostEnd ? 75 : 60) / 100;
    const size_t at = first + position % span, count = std::min<size_t>(1 + choice % 600, span / 8);
    const bool is_cut = i % 4 == 0;
    std::string bytes = file;
    if (is_cut) bytes.resize(at);
    if (i % 4 == 1) bytes[at] = static_cast<char>(bytes[at] ^ 1 << choice % 8);
    if (i % 4 == 2) std::fill_n(&bytes[at], std::min(count, file.size() - at), '\0');
    if (i % 4 == 3) bytes.erase(at, count);
    SCOPED_TRACE(fmt::format("case {}, at byte {} of {}", i, at, file.size()));

    std::string warning;
    const std::vector<double> lenient = ReadWithWarning(bytes, &warning);
    std::vector<double> strict;
    const std::string error = ErrorOf([&] { strict = Read(bytes); });
    if (strict.empty()) {
      ++refused;
      EXPECT_THAT(error, testing::HasSubstr("/in: "));
      EXPECT_TRUE(lenient.empty() || warning.find("/in: ") != std::string::npos);
      // What comes with a warning has no hole, if the format can tell: it is how the audio starts.
      const bool is_checked =
          is_cut ? std::string_view(GetParam().name) != "StereoM4a" : shows == kAnyChange;
      const size_t sound = lenient.size() - std::min<size_t>(lenient.size(), is_cut ? 4096 : 0);
      if (is_checked) {
        EXPECT_TRUE(std::equal(lenient.begin(), lenient.begin() + sound, whole.begin()));
      }
    } else if (shows == kAnyChange) {
      EXPECT_TRUE(strict == whole);
    } else if (shows >= (is_cut ? kLostEnd : kLostFrames)) {
      EXPECT_EQ(strict.size(), whole.size());
    } else {
      EXPECT_LE(strict.size(), whole.size());
    }
  }
  if (shows > kNothing) {
    EXPECT_GE(refused, 20);
  }
}

INSTANTIATE_TEST_SUITE_P(, EachFormat, testing::ValuesIn(kAudioFormats),
                         [](const auto& run) { return run.param.name; });

using OddAudio = WithSweep;

TEST_F(OddAudio, ACutFileIsAnErrorButKaldisProgramsWarn) {
  for (const char* options : {"-f wav", "-f w64", "-f au", "-f flac", "-f mp3", "-f opus",
                              "-f webm", "-movflags +faststart -f mp4"}) {
    const std::string file = Encoded(wav_, options), cut = file.substr(0, file.size() * 4 / 5);
    EXPECT_ERROR(Read(cut), "in: is cut short");
    std::string warning;
    EXPECT_GT(ReadWithWarning(cut, &warning).size(), 10000) << options;
    EXPECT_THAT(warning, testing::HasSubstr("in: is cut short"));
  }
}

TEST_F(OddAudio, AHoleIsAnErrorEverywhere) {
  for (const char* options : {"-f flac", "-f mp3", "-page_duration 200000 -f opus", "-f adts",
                              "-cluster_time_limit 200 -f webm", "-movflags +faststart -f mp4"}) {
    std::string file = Encoded(wav_, options);
    std::fill_n(&file[file.size() / 2], 1000, '\0');
    EXPECT_ERROR(ReadObject<detail::KaldiAudio>(WriteFile("in", file)), "in: is damaged")
        << options;
  }
}

TEST_F(OddAudio, WholePagesAndFramesAreMissed) {
  const std::string ogg = Encoded(wav_, "-page_duration 200000 -f opus");
  EXPECT_ERROR(Read(ogg.substr(0, ogg.rfind("OggS"))), "its last page is missing");
  EXPECT_ERROR(Read(ogg.substr(0, 200)), "is cut short before its first samples");
  const size_t page = ogg.find("OggS", ogg.size() / 2);
  EXPECT_ERROR(Read(ogg.substr(0, page) + ogg.substr(ogg.find("OggS", page + 1))),
               "a page is missing");
}

TEST_F(OddAudio, AMissingFrameOfFlacIsAHole) {
  const std::string flac = Encoded(wav_, "-frame_size 4096 -f flac");
  const auto frame = [&](char number) {
    return flac.find(std::string("\xFF\xF8\xC5\x08") + number);
  };
  ASSERT_LT(frame(3), frame(4));
  const fs::path path = WriteFile("in", flac.substr(0, frame(3)) + flac.substr(frame(4)));
  EXPECT_ERROR(ReadObject<detail::KaldiAudio>(path), "in: is damaged");
}

TEST_F(OddAudio, JoinedFilesAreReadWholeOrRefused) {
  const std::string mp3 = Encoded(wav_, "-f mp3");
  testing::internal::CaptureStderr();
  EXPECT_NEAR(Read(mp3 + mp3).size(), 2 * plain_.size(), 3000);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  for (const char* options : {"-f wav", "-f flac", "-f aiff", "-f ipod"}) {
    const std::string file = Encoded(wav_, options);
    EXPECT_ERROR(Read(file + file), "past the length that its header states") << options;
  }
  EXPECT_ERROR(Read(ReadFile(wav_) + ReadFile(wav_).substr(44)), "past the length");
  const std::string flac = Encoded(wav_, "-f flac");
  EXPECT_ERROR(Read(flac + flac.substr(flac.find("\xFF\xF8"))), "past the length");
}

TEST_F(OddAudio, Mp3MayStartWithOtherBytes) {
  const std::string mp3 = Encoded(wav_, "-id3v2_version 0 -write_xing 0 -f mp3");
  const std::vector<double> whole = Read(mp3);
  for (const std::string& lead : {std::string(500, '\0'), std::string("ICY 200 OK\r\n\r\n"),
                                  ReadFile(wav_).substr(1000, 3000)}) {
    EXPECT_TRUE(Read(lead + mp3) == whole);
  }
}

TEST_F(OddAudio, AConvertersGuessAtTheLengthIsNoFault) {
  for (const uint32 size : {0x7FFFFFFFU, 0x40000000U, 2000000000U}) {
    const std::string data = ReadFile(wav_).substr(44);
    EXPECT_TRUE(Read(detail::WavHeader::Plain(16000, 1, true).Bytes(size) + data) == plain_);
  }
}

TEST_F(OddAudio, AmrIsReadFrameByFrame) {
  std::string amr = "#!AMR\n";  // A frame of the lowest rate has 13 bytes, and 160 samples.
  for (int i = 0; i < 200; ++i) amr += "\x04twelve bytes";
  EXPECT_EQ(Read(amr).size(), 200 * 160);
  EXPECT_ERROR(Read(amr + "\x04half"), "is cut short");
}

TEST_F(OddAudio, APlaylistIsNotFollowed) {
  for (const char* list : {"ffconcat version 1.0\nfile sweep.wav\n",
                           "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nsweep.wav\n"}) {
    EXPECT_ERROR(ReadAudio(WriteFile("list.m4a", list)), "list.m4a: cannot be read as audio");
  }
}

}  // namespace
}  // namespace doppio::test
