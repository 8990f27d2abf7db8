// Kaldi's programs, and whisper-mel, run as a user runs them.

#include <nlohmann/json.hpp>

#include "doppio/io/table.h"
#include "support/npy.h"
#include "tools/command-test.h"

namespace doppio::test {
namespace {

using testing::HasSubstr;

class Programs : public CommandTest {
 protected:
  /// a and b are mono at 16 kHz, c is stereo at 8 kHz, and d is shorter than a frame.
  void WriteAudio() const {
    std::vector<float> samples(8000);
    for (size_t n = 0; n < samples.size(); ++n) samples[n] = static_cast<float>(n * n % 2003);
    WriteWav("a.wav", 16000, samples);
    WriteWav("c.wav", 8000, samples, 2);
    WriteWav("d.wav", 16000, {1, 2, 3});
    WriteFile("wav.scp", "a a.wav\nb cat a.wav |\nc c.wav\nd d.wav\n");
  }
};

/// Repeats the commands that made a folder of Kaldi's outputs.
class Fixtures : public Programs, public testing::WithParamInterface<Processor> {
 protected:
  void SetUp() override {
    NeedReferenceData();
    if (!IsSkipped() && !HasFatalFailure() && GetParam() == kGpu) UseGpu();
  }

  /// Calls check(file) for each output, and then puts Kaldi's in its place. Returns how many.
  template <class Check>
  int Replay(const std::string& folder, Check check) const {
    const auto restore = [&](const std::string& name) {
      WriteFile(name, ReadFile(Reference(folder) / name));
    };
    for (const auto& file : fs::directory_iterator(Reference(folder)))
      restore(file.path().filename());
    const auto manifest = nlohmann::json::parse(Text("manifest.json"));
    int count = 0;
    for (const auto& entry : manifest["entries"]) {
      std::string command = entry.value("command", "");
      if (command.empty() || command.starts_with("wav-to-duration")) continue;
      if (GetParam() == kGpu) command.insert(command.find(' '), " --use-gpu=yes");
      SCOPED_TRACE(command);
      const std::vector<std::string> files = entry["files"];
      for (const std::string& file : files) fs::remove(Dir() / file);
      Expect(command, 0);
      for (const std::string& file : files) {
        check(file);
        restore(file);
        ++count;
      }
    }
    return count;
  }
};
DOPPIO_RUN_ON_BOTH(Fixtures);

TEST_P(Fixtures, FormatsMatchKaldiByteForByte) {
  const auto check = [&](const std::string& file) {
    EXPECT_TRUE(Text(file) == ReadFile(Reference("kaldi-io/" + file))) << file;
  };
  EXPECT_GE(Replay("kaldi-io", check), 40);
}

void ExpectFeatures(const std::string& file, bool digits, const Matrix<double>& found,
                    const Matrix<double>& expected) {
  Matrix<double> errors = AbsoluteErrors(found, expected);
  const auto within = [&](double largest, double mean) {
    EXPECT_LE(errors.Max(), largest);
    EXPECT_LE(errors.Sum() / errors.NumRows() / errors.NumCols(), mean);
  };
  if (file.starts_with("splice")) return within(0, 0);
  if (file.starts_with("apply") || file.starts_with("deltas")) return within(5e-5, 5e-5);
  if (file.starts_with("mfcc")) return digits ? within(2e-3, 2e-4) : within(1e-1, 2e-3);
  if (file.starts_with("fbank") && file != "fbank-linear.ark") {
    return digits ? within(2e-4, 2e-5) : within(5e-2, 2e-4);
  }
  const double share = file.starts_with("cmvn") ? 1e-6 : 2e-4;
  for (int32 r = 0; r < errors.NumRows(); ++r) {
    for (int32 c = 0; c < errors.NumCols(); ++c) {
      EXPECT_LE(errors(r, c), share * std::abs(expected(r, c))) << r << " " << c;
    }
  }
}

TEST_P(Fixtures, FeaturesMatchKaldi) {
  const auto read = [](const fs::path& path) {
    if (path.extension() == ".ark") return ReadArchive(path);
    return Archive{{"", ReadObject<Matrix<double>>(path)}};
  };
  const auto check = [&](const std::string& file) {
    const fs::path reference = Reference("kaldi-features/" + file);
    EXPECT_EQ(fs::file_size(Dir() / file), fs::file_size(reference));
    const Archive found = read(Dir() / file), expected = read(reference);
    ASSERT_EQ(found.size(), expected.size());
    for (size_t i = 0; i < found.size(); ++i) {
      const std::string& key = expected[i].first;
      EXPECT_EQ(found[i].first, key);
      const bool digits =
          key.find("jackson") != std::string::npos || key.find("theo") != std::string::npos;
      ExpectFeatures(file, digits, found[i].second, expected[i].second);
    }
  };
  EXPECT_GE(Replay("kaldi-features", check), 27);
}

TEST_P(Fixtures, WhisperMelWritesNpyAndTables) {
  const std::string command = GetParam() == kGpu ? "whisper-mel --use-gpu=yes " : "whisper-mel ";
  const std::vector<double> jfk = Elements(ReadNpy(Reference("mel/jfk.npy")).values);
  WriteWav("jfk.wav", 16000, {jfk.begin(), jfk.end()});
  Expect(command + "--n-mels=128 - jfk.npy <jfk.wav", 0);
  const Matrix<double> found(ReadNpy(Dir() / "jfk.npy").values);
  EXPECT_LE(AbsoluteErrors(found, ToHost(ReadNpy(Reference("mel/jfk.plain128.npy")).values)).Max(),
            5e-4);
  EXPECT_EQ(Text("jfk.npy").substr(0, 128),
            ReadFile(Reference("mel/jfk.plain128.npy")).substr(0, 128));

  WriteAudio();
  const Outcome outcome = Run(command + "--allow-pipes scp:wav.scp ark:mel.ark");
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("'c': mixing 2 channels"),
                                          HasSubstr("'c': resampling from 8000 Hz"),
                                          HasSubstr("skipping 'd': 3 samples are too few")));
  ASSERT_EQ(Table("mel.ark").size(), 3);
  EXPECT_EQ(Table("mel.ark")[2].second.NumCols(), 50);
  Expect(command + "d.wav d.npy", 1, "d.wav: 3 samples are too few");
  EXPECT_FALSE(fs::exists(Dir() / "d.npy"));
  fs::copy(Dir() / "d.wav", Dir() / "d | e:1");
  Expect(command + "--padding=chunk 'd | e:1' d.npy", 0);
  EXPECT_EQ(ReadNpy(Dir() / "d.npy").values.NumCols(), 3000);
  Expect(command + "a.wav ./a.wav", 1, "is named twice");
}

TEST_F(Programs, LinksRunInAPipeline) {
  WriteAudio();
  Expect("make-links bin", 0, "made 15 links");
  // Recipes give the programs for nets components that doppio lacks.
  fs::copy_symlink(Dir() / "bin/copy-feats", Dir() / "bin/nnet-init");
  Expect("make-links bin", 0);
  EXPECT_FALSE(exists(Dir() / "bin/nnet-init"));
  EXPECT_EQ(
      Run("compute-mfcc-feats scp:wav.scp ark:- 2>/dev/null | bin/add-deltas --print-args=false "
          "ark:- ark:- 2>/dev/null | bin/feat-to-dim ark:- -")
          .out,
      "39\n");
  WriteFile("kaldi/copy-post", "Kaldi's own");
  Expect("make-links kaldi", 1, "kaldi/copy-post exists and is not a link to doppio");
  EXPECT_THAT(Run("--help").out, HasSubstr("compute-fbank-feats"));
}

TEST_F(Programs, ExitStatusesAreKaldis) {
  WriteAudio();
  WriteFile("old.ark", "kept");
  Expect("copy-feats --help", 0, "--compression-method");
  Expect("copy-feats ark:-", 1, "Usage: copy-feats");
  Expect("copy-feats --unknown ark:- ark:-", 255, ") there is no option");
  Expect("copy-feats ark:/dev/null ark:old.ark", 1, "the input is empty");
  Expect("copy-feats ark:/dev/null plain", 255, "'plain' does not name a table to write");
  Expect("add-deltas ark:/dev/null ark:-", 0);
  Expect("compute-fbank-feats --sample-frequency=4000 scp:wav.scp ark:old.ark", 1,
         "--allow-downsample");
  Expect("compute-fbank-feats --num-mel-bins=2 scp:wav.scp ark:old.ark", 255, "too few");
  Expect("compute-fbank-feats --allow-pipes=false scp:wav.scp ark:old.ark", 255, "wav.scp:2: 'cat");
  Expect("compute-fbank-feats scp:wav.scp ark:/dev/full", 255, "No space left");
  Expect("compute-fbank-feats scp:wav.scp ark:- | \"$TEST_PROGRAM\" splice-feats ark:- ark:old.ark",
         255, "key 'd': has no frames");
  EXPECT_EQ(Text("old.ark"), "kept");
}

TEST_F(Programs, WriteTheWordsThatKaldisScriptsSearchFor) {
  WriteAudio();
  std::string segments = "good a 0 0.3\n";
  for (int i = 0; i < 30; ++i) segments += fmt::format("u{} absent 0 1\n", i);
  WriteFile("segments", segments);
  const std::string log = Run("extract-segments scp:wav.scp segments ark:x").err;
  EXPECT_THAT(log,
              testing::ContainsRegex("\nWARNING \\(extract-segments\\[.*\\) 20 more of one kind"));
  EXPECT_LT(std::ranges::count(log, '\n'), 15);
  EXPECT_THAT(Run("copy-feats ark:absent ark:x").err, HasSubstr("\nERROR (copy-feats["));
}

TEST_F(Programs, SegmentsOfDeeperAudioLoseNothing) {
  Audio deep{8000, Matrix<float>(1, 4000)};
  deep.samples.Row(0).Range(800, 3).CopyFromVec(Parse<Vector<float>>("[ 0.75 -1.25 40000 ]"));
  WriteObject(Dir() / "deep.wav", deep);
  WriteFile("wav.scp", "a deep.wav\n");
  WriteFile("segments", "u a 0.1 0.4\n");
  const auto first_samples = [&](const std::string& flag) {
    Expect("extract-segments " + flag + " scp:wav.scp segments ark:x", 0);
    SequentialTableReader<Audio> in("ark:" + (Dir() / "x").string());
    return Elements(in.Value().samples.ColRange(0, 3));
  };
  EXPECT_THAT(first_samples(""), testing::ElementsAre(0.75, -1.25, 40000));
  EXPECT_THAT(first_samples("--round-to-16-bits"), testing::ElementsAre(1, -1, 32767));
}

TEST_F(Programs, UnfitAudioIsSkipped) {
  WriteAudio();
  const std::string files = " scp:wav.scp ark:f.ark";
  Expect("compute-mfcc-feats --write-utt2dur=ark,t:dur" + files, 0, "skipping 'c': it has 8000 Hz");
  EXPECT_EQ(Text("dur"), "a 0.5 \nb 0.5 \nd 0.0001875 \n");
  EXPECT_EQ(Table("f.ark")[2].second.NumRows(), 0);
  Expect("compute-mfcc-feats --min-duration=0.1" + files, 0, "Done 2 out of 4");
  Expect("compute-mfcc-feats --channel=1 --allow-upsample" + files, 0,
         "'a': there is no channel 1");
  EXPECT_EQ(Table("f.ark")[0].first, "c");
}

TEST_F(Programs, DitherDependsOnTheKeyAndNotOnTheJob) {
  WriteAudio();
  Expect("compute-fbank-feats scp:wav.scp ark:all.ark", 0);
  Expect("compute-fbank-feats --threads=2 'scp:grep ^b wav.scp |' ark:part.ark", 0);
  Expect("compute-fbank-feats --srand=1 scp:wav.scp ark:other.ark", 0);
  EXPECT_EQ(Elements(Table("part.ark")[0].second), Elements(Table("all.ark")[1].second));
  EXPECT_NE(Elements(Table("all.ark")[0].second), Elements(Table("all.ark")[1].second));
  EXPECT_NE(Text("other.ark"), Text("all.ark"));
}

TEST_F(Programs, WarpsComeFromAMapAndHtkFilesComeBack) {
  WriteAudio();
  WriteFile("utt2spk", "a s\nb t\n");
  WriteFile("warps", "s 0.9\n");
  Expect(
      "compute-fbank-feats --vtln-map=ark:warps --utt2spk=ark:utt2spk --output-format=htk "
      "scp:wav.scp ark:htk.ark",
      0, "skipping 'b': it has no warp");
  EXPECT_EQ(Text("htk.ark").substr(0, 14),
            std::string("a \0\0\0\x30\0\x01\x86\xA0\0\x5C\x20\x07", 14));
  Expect("copy-feats --htk-in --write-num-frames=ark,t:frames ark:htk.ark ark:mapped.ark", 0);
  Expect("compute-fbank-feats --vtln-warp=0.9 'scp:head -1 wav.scp |' ark:given.ark", 0);
  EXPECT_EQ(Text("mapped.ark"), Text("given.ark"));
  EXPECT_EQ(Text("frames"), "a 48 \n");
}

TEST_F(Programs, CmvnSkipsWhatItLacks) {
  WriteFile("f", "a [ 1; 3 ]\nb [ 5 ]\nc [ 7 ]\n");
  WriteFile("w", "a [ 1 0.5 ]\nb [ 1 1 ]\n");
  WriteFile("spk2utt", "s a b c z\nt z\n");
  Expect("compute-cmvn-stats --spk2utt=ark:spk2utt --weights=ark:w ark:f ark,t:stats", 0,
         "'b': it has 1 frames but 2 weights");
  EXPECT_EQ(Text("stats"), "s  [\n  2.5 1.5 \n  5.5 0 ]\n");
  Expect("compute-cmvn-stats --spk2utt=ark:spk2utt ark:f one", 255, "needs a table");
  WriteFile("utt2spk", "a t\nb s\n");
  Expect("apply-cmvn --utt2spk=ark:utt2spk ark:stats ark:f ark:g", 0, "Done 1 out of 3");
  Expect("apply-cmvn --norm-means=false --norm-vars ark:stats ark:f ark:g", 255,
         "needs --norm-means");
  Expect("copy-feats --compress ark:f ark:f", 0);
  EXPECT_EQ(Run("apply-cmvn --norm-means=false none ark:f ark:-").out, Text("f"));
}

TEST_F(Programs, BadSegmentsAreSkipped) {
  WriteAudio();
  WriteFile("segments", "u a 0 x\nv z 0 1\nw a 0.6 0.9\nx c 0 0.2 2\ny a 0.1 -1\n");
  Expect("extract-segments scp:wav.scp segments ark:cut.ark", 0, "Done 1 out of 5");
  EXPECT_EQ(Text("cut.ark").size(), 2 + 44 + 2 * 6400);
  WriteFile("segments", "u c 0 0.2\n");
  Expect("extract-segments scp:wav.scp segments ark:-", 255,
         "segments:1: the recording has 2 channels");
}

TEST_F(Programs, CopiesApplyTheirOptions) {
  const auto out = [&](const std::string& command, const std::string& input) {
    WriteFile("in", input);
    return Run(command + " <in").out;
  };
  EXPECT_EQ(out("copy-matrix --binary=false --scale=2 --apply-power=2 - -", "[ 1 -3 ]"),
            " [\n  4 36 ]\n");
  EXPECT_EQ(out("copy-matrix --apply-log ark:- ark,t:-", "a [ 1 0 ]"), "a  [\n  0 -46.0517 ]\n");
  EXPECT_EQ(out("copy-matrix --apply-exp ark:- ark,t:-", "a [ 0 ]"), "a  [\n  1 ]\n");
  EXPECT_EQ(out("copy-matrix --apply-softmax-per-row ark:- ark,t:-", "a [ 3 3 ]"),
            "a  [\n  0.5 0.5 ]\n");
  EXPECT_EQ(out("copy-vector --change_dim=3 --scale=2 ark:- ark,t:-", "a [ 1 2 ]"),
            "a  [ 2 4 0 ]\n");
  EXPECT_EQ(out("copy-int-vector --binary=false - -", "[ 1 2 ]"), "[ 1 2 ]\n");
  EXPECT_EQ(out("copy-post --scale=0.5 ark:- ark,t:-", "a [ 3 1 ] [ ]"), "a [ 3 0.5 ] [ ] \n");
  EXPECT_EQ(out("copy-post --scale=0 ark:- ark,t:-", "a [ 3 1 ]"), "a [ ] \n");
  EXPECT_EQ(out("feat-to-dim ark:- ark,t:-", "a [ 1 2 ]\nb [ ]"), "a 2 \nb 0 \n");
  EXPECT_EQ(out("feat-to-len ark:-", "a [ 1; 2 ]\nb [ 3 ]"), "3\n");
}

}  // namespace
}  // namespace doppio::test
