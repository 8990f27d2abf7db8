#include "io/text/data-dir.h"

#include "support/testing.h"

namespace doppio::test {
namespace {

class DataDirectory : public Test {
 protected:
  DataDirectory() {
    WriteFile("my audio/é.wav", "");
    WriteFile("wav.scp", "rec my audio/é.wav\nunused absent.wav\n");
    WriteFile("segments", "b rec 1 -1 1\na rec 0.10006 0.5\n");
  }

  detail::DataDir Read() const { return detail::ReadDataDir(Dir()); }
  detail::DataDir ReadWith(const std::string& name, std::string_view contents) const {
    WriteFile(name, contents);
    return Read();
  }
};

TEST_F(DataDirectory, JoinsItsFiles) {
  WriteFile("utt2label", "a\tturn   left\nb 7\nelsewhere 8\n");
  const detail::DataDir dir = Read();
  ASSERT_EQ(dir.recordings.size(), 1);
  EXPECT_EQ(dir.recordings[0].text, Dir() / "my audio/é.wav");
  ASSERT_EQ(dir.utterances.size(), 2);
  const detail::KeyedFile& labels = dir.labels.value();
  EXPECT_EQ(labels.Find(dir.utterances[0].id)->values[0], "turn left");
  EXPECT_EQ(dir.utterances[0].speaker, "a");
  EXPECT_EQ(dir.utterances[1].segment.channel, 1);
  EXPECT_EQ(ReadWith("utt2spk", "a x\nb x\n").utterances[0].speaker, "x");
}

TEST_F(DataDirectory, ARelativePathMustLeadToOneFile) {
  const fs::path own = Dir() / "my audio/é.wav", other = WriteFile("cwd/my audio/é.wav", "");
  const fs::path before = fs::current_path();
  fs::current_path(Dir() / "cwd");
  EXPECT_ERROR(Read(), "wav.scp:1: 'my audio/é.wav' is ambiguous");
  fs::remove(own);
  EXPECT_EQ(Read().recordings[0].text, "my audio/é.wav");
  fs::create_symlink(other, own);
  EXPECT_EQ(Read().recordings[0].text, "my audio/é.wav");
  fs::current_path(before);
}

TEST_F(DataDirectory, SegmentsRoundAsKaldiDoes) {
  const std::vector<detail::Utterance> utterances = Read().utterances;
  EXPECT_EQ(utterances[0].segment.Locate(16000, 20000).first, 1601);
  EXPECT_EQ(utterances[0].segment.Locate(16000, 7000).count, 7000 - 1601);
  EXPECT_EQ(utterances[1].segment.Locate(16000, 20000).count, 4000);
  EXPECT_ERROR(utterances[1].segment.Locate(16000, 8000), "the segment runs from 1 s");
}

TEST_F(DataDirectory, ErrorsNameTheLocation) {
  EXPECT_ERROR(detail::ReadDataDir(Dir() / "absent"), "absent: no such data directory");
  EXPECT_ERROR(ReadWith("utt2label", "a 1\n"), "utt2label: the utterance 'b'");
  EXPECT_ERROR(ReadWith("utt2spk", "b x\n"), "has no speaker");
  EXPECT_ERROR(ReadWith("segments", "a rec 1\n"), "segments:1: expected utterance, recording");
  EXPECT_ERROR(ReadWith("segments", "a rec 0,5 1\n"), "segments:1: '0,5' is not a time");
  EXPECT_ERROR(ReadWith("segments", "a rec 2 1\n"), "cannot run from 2 s to 1 s");
  EXPECT_ERROR(ReadWith("segments", "a other 0 1\n"), "the recording 'other' is not in");
  EXPECT_ERROR(ReadWith("segments", "\n"), "segments: lists no utterances");
  EXPECT_ERROR(ReadWith("segments", "a unused 0 1\n"),
               "wav.scp:2: the file 'absent.wav' is neither");
  EXPECT_ERROR(ReadWith("wav.scp", "unused sox a.sph - |\n"),
               "wav.scp:1: 'sox a.sph - |' is a command");
}

}  // namespace
}  // namespace doppio::test
