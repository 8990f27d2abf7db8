// The commands, on files as people have them.

#include "doppio/io/table.h"
#include "io/audio/wav-header.h"
#include "support/encoded.h"
#include "tools/samples.h"

namespace doppio::test {
namespace {

class OrdinaryFiles : public WithSamples {
 protected:
  const fs::path wav_ = WriteWav("sweep.wav", 16000, Sweep(32000));
};

TEST_F(OrdinaryFiles, DurationsAreThoseOfTheSamples) {
  WriteFile("a.flac", Encoded(wav_, "-f flac"));
  WriteFile("cut.wav", ReadFile(wav_).substr(0, 44 + 16000));
  WriteFile("long.wav", ReadFile(wav_) + ReadFile(wav_).substr(44));
  WriteFile("x.scp", "a a.flac\nb sweep.wav\nc cat a.flac |\nd cut.wav\ne long.wav\n");
  const Outcome outcome = Run("wav-to-duration --read-entire-file=true scp:x.scp ark,t:-");
  EXPECT_EQ(outcome.out, "a 2 \nb 2 \nc 2 \nd 0.5 \ne 2 \n");
  EXPECT_THAT(outcome.err, testing::HasSubstr("cut.wav: is cut short"));
  EXPECT_THAT(outcome.err, testing::HasSubstr("long.wav: has audio or other data past"));
  Expect("whisper-mel cut.wav x.npy", 1, "cut.wav: is cut short");
  Expect("whisper-mel scp:x.scp ark:x --allow-pipes", 1, "cut.wav: is cut short");
}

TEST_F(OrdinaryFiles, AlternatingSegmentsReadEachRecordingOnce) {
  WriteFile("x.scp", "a echo >>reads; cat sweep.wav |\nb echo >>reads; cat 'b é.wav' |\n");
  std::string lines[3];
  for (int i = 0; i < 20; ++i) {
    const std::string line =
        fmt::format("u{} {} {} {}\n", i, "ab"[i % 2], 0.02 * i, 0.2 + 0.03 * i);
    lines[i % 2] += line;
    lines[2] += line;
  }
  WriteFile("alternating", lines[2] + "late a 9 10\n");
  WriteFile("grouped", lines[0] + lines[1]);
  Expect("extract-segments scp:x.scp alternating ark:found", 0, "Done 20 out of 21");
  EXPECT_EQ(Text("reads"), "\n\n");
  Expect("extract-segments scp:x.scp grouped ark:expected", 0);
  RandomAccessTableReader<Audio> expected("ark:" + (Dir() / "expected").string());
  int count = 0;
  for (SequentialTableReader<Audio> in("ark:" + (Dir() / "found").string()); !in.Done();
       in.Next()) {
    EXPECT_EQ(in.Key(), fmt::format("u{}", count++));
    EXPECT_TRUE(Elements(in.Value().samples) == Elements(expected.Value(in.Key()).samples));
  }
  EXPECT_EQ(count, 20);
}

TEST_F(OrdinaryFiles, AMelBinThatCoversNothingHasKaldisFloor) {
  std::vector<float> frame(400);
  for (int n = 0; n < 400; ++n) frame[n] = n * n % 2001 - 1000;
  WriteWav("frame.wav", 16000, frame);
  WriteFile("x.scp", "a frame.wav\n");
  Expect("compute-fbank-feats --dither=0 --num-mel-bins=128 scp:x.scp ark:x", 0,
         "1 of the 128 mel bins cover none");
  const Matrix<double> found = Table("x")[0].second;
  // From Kaldi 5.5.1172.
  EXPECT_THAT(Elements(found.ColRange(0, 6)),
              testing::Pointwise(testing::DoubleNear(1e-3),
                                 {10.04705, 4.770687, 8.213994, -15.94238, 9.759682, 6.780897}));
}

TEST_F(OrdinaryFiles, KaldiiosAudioIsReadAndOtherEntriesAreNamed) {
  const std::string flac = Encoded(wav_, "-f flac");
  const auto size = static_cast<uint32>(flac.size());
  const std::string entry = "AUDIO\4" + std::string(reinterpret_cast<const char*>(&size), 4) + flac;
  WriteFile("audio.ark", "u " + entry + "v " + entry);
  WriteFile("x.scp", "u audio.ark:2\n");
  EXPECT_EQ(Run("wav-to-duration ark:audio.ark ark,t:-").out, "u 2 \nv 2 \n");
  EXPECT_EQ(Run("wav-to-duration scp:x.scp ark,t:-").out, "u 2 \n");
  Expect("copy-feats ark:audio.ark ark:x", 255, "it is audio as kaldiio stores it");
  WriteFile("wav.ark", "u " + ReadFile(wav_));
  Expect("copy-feats ark:wav.ark ark:x", 255, "it is WAV audio");
  Expect("copy-matrix stats.mat stats.bin", 0);
  for (const std::string name : {"stats.mat", "stats.bin"}) {
    Expect("apply-cmvn ark:" + name + " ark:feats.ark ark:x", 255, "one object with no key");
  }
}

TEST_F(OrdinaryFiles, DataDirectoriesMayComeFromASpreadsheet) {
  WriteFile("d/wav.scp", "\"id\",\"path\"\n\"a\",\"a é.wav\"\n\"b\",\"b é.wav\"\n");
  WriteFile("d/segments", "utterance recording start end\nu a 0 0.5\nv b 0 0.5\n");
  WriteFile("d/utt2label.gz", Gzipped(WriteFile("labels", "u,say yes\nv,\"say no\"\n")));
  const std::string train = "train --use-gpu=no --epochs=1 --hidden-layers=1 d ";
  Expect(train + "exp", 0);
  EXPECT_EQ(Text("exp/labels.txt"), "0 say no\n1 say yes\n");
  WriteFile("d/utt2label", "u,yes,s1\nv,no,s2\n");
  Expect(train + "other", 1, "utt2label:1: has 's1' in column 3");
}

TEST_F(OrdinaryFiles, VisqolPairsPhonesFilesAndTakesAListFromAPipe) {
  // The name would be a protocol to FFmpeg, and a command to a shell.
  WriteFile("r/concat:$(x).webm", Encoded(wav_, "-f webm"));
  WriteFile("d/concat:$(x).m4a", Encoded(wav_, "-f ipod"));
  const Outcome outcome =
      Run(std::string(kScore) + "--resample --reference_dir=r --degraded_dir=d");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::HasSubstr("MOS-LQO"));

  const std::string list = std::string(kScore) + "--batch_input_csv=";
  const std::string expected = Run(list + "pairs.csv").out;
  EXPECT_THAT(expected, testing::HasSubstr("MOS-LQO"));
  EXPECT_EQ(Run(list + "-", "gzip <pairs.csv |").out, expected);
  WriteFile("b é.wav", detail::WavHeader::Plain(16000, 1, true).Bytes(0x40000000) +
                           Text("b é.wav").substr(44));
  EXPECT_EQ(Run(list + "pairs.csv").out, expected);
}

TEST_F(OrdinaryFiles, OnlyOtherFormatsNeedFfmpeg) {
  for (int version = 59; version < 70; ++version)
    WriteFile(fmt::format("broken/libavformat.so.{}", version), "");
  const std::string without = "LD_LIBRARY_PATH=broken:$LD_LIBRARY_PATH";
  WriteFile("a.flac", Encoded(wav_, "-f flac"));
  WriteFile("a.m4a", Encoded(wav_, "-f ipod"));
  EXPECT_THAT(
      Run("whisper-mel a.flac x.npy", "LD_DEBUG=files").err,
      testing::AllOf(testing::HasSubstr("libsndfile"), Not(testing::HasSubstr("libavformat"))));
  const Outcome outcome = Run("whisper-mel a.m4a y.npy", without);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::HasSubstr("a.m4a: it is MP4 or M4A audio, which needs FFmpeg; "
                                              "install the package libavformat"));
}

}  // namespace
}  // namespace doppio::test
