// No slip in a command line costs the user a file.

#include <map>

#include "tools/samples.h"

namespace doppio::test {
namespace {

class KeptFiles : public WithSamples {
 protected:
  KeptFiles() {
    Expect("copy-feats ark:feats.ark ark,scp:f.ark,f.scp", 0);
    fs::create_hard_link(Dir() / "a é.wav", Dir() / "hard");
    fs::create_symlink("f.ark", Dir() / "soft");
  }

  std::map<fs::path, std::string> Contents() const {
    std::map<fs::path, std::string> files;
    for (const fs::path& path : fs::recursive_directory_iterator(Dir())) {
      if (!is_directory(path) && path.stem() != "out" && path.stem() != "err") {
        files[path] = ReadFile(path);
      }
    }
    return files;
  }

  void ExpectRefused(const std::string& arguments, const std::string& cause) const {
    const auto before = Contents();
    const Outcome outcome = Run(arguments);
    EXPECT_NE(outcome.status, 0) << arguments;
    EXPECT_THAT(outcome.err, testing::HasSubstr(cause)) << arguments;
    EXPECT_TRUE(Contents() == before) << arguments;
  }
};

TEST_F(KeptFiles, NoOutputReplacesAnInputOrAnotherOutput) {
  WriteFile("mfcc.conf", "--dither=0\n");
  WriteFile("13.config", "AffineComponent input-dim=13 output-dim=2\nSoftmaxComponent dim=2\n");
  fs::copy(Dir() / "model", Dir() / "heard");
  WriteFile("heard/model.json",
            R"({"format_version": 1, "sample_rate": 16000, "normalized_by_speaker": false})");
  Expect("nnet-init 13.config heard/final.raw", 0);
  const std::string score = std::string(kScore) + "--batch_input_csv=pairs.csv ";
  for (const std::string& arguments : std::vector<std::string>{
           "whisper-mel 'a é.wav' 'b é.wav'",
           "whisper-mel scp:wav.scp ark:hard",
           "compute-mfcc-feats scp:wav.scp scp:wav.scp",
           "compute-mfcc-feats scp:wav.scp ark:wav.scp",
           "compute-mfcc-feats scp:wav.scp ark:hard",
           "compute-mfcc-feats --config=mfcc.conf scp:wav.scp ark:mfcc.conf",
           "compute-mfcc-feats --write-utt2dur=ark:wav.scp scp:wav.scp ark:x",
           "compute-mfcc-feats --write-utt2dur=ark:x scp:wav.scp ark:./x",
           "compute-cmvn-stats scp:f.scp ark:f.ark",
           "compute-cmvn-stats scp:f.scp soft",
           "compute-cmvn-stats 'scp:cat f.scp |' ark:f.ark",
           "compute-cmvn-stats ark:- ark:f.ark <f.ark",
           "copy-feats ark:f.ark ark,scp:x.ark,./x.ark",
           "copy-feats ark:f.ark ark,f:f.ark",
           "copy-feats scp:f.scp ark,f:f.ark",
           "copy-feats --compress scp:f.scp ark:f.ark",
           "apply-cmvn stats.mat ark:f.ark ark:stats.mat",
           "extract-segments scp:wav.scp segments ark:segments",
           "feat-to-len ark:f.ark ark,t:f.ark",
           "nnet-init net.config net.config",
           "nnet-to-raw-nnet model/final.mdl model/final.mdl",
           "nnet-compute model/final.raw ark:f.ark ark:model/final.raw",
           "eval heard . --predictions=hard",
           "eval heard . --predictions=segments",
           "eval model --feats=scp:f.scp --predictions=f.ark",
           std::string("eval model --predictions=model/labels.txt") + kTables,
           std::string("eval model --predictions=classes.ark") + kTables,
           score + "--output_debug=hard",
           score + "--output_debug=x --results_csv=./x",
           "seqdist sequences.tsv sequences.tsv",
           "sentsim --vectors=words.vec --top-k=1 --indices=words.vec sentences.txt x.npy",
           "sentsim --vectors=words.vec sentences.txt pairs.csv"}) {
    ExpectRefused(arguments, "would be lost");
  }
}

TEST_F(KeptFiles, AFileMayBeRewrittenAsItsOwnKind) {
  Expect("copy-matrix --scale=2 scp:f.scp ark,scp:f.ark,f.scp", 0);
  Expect("copy-matrix --scale=5 ark:f.ark ark:soft", 0);
  EXPECT_THAT(Elements(Table("f.ark")[0].second), testing::ElementsAre(10, 20, 30, 50));
  Expect("add-deltas ark:feats.ark ark:feats.ark", 0);
  EXPECT_EQ(Table("feats.ark")[1].second.NumCols(), 6);
  Expect("nnet-am-copy --binary=false model/final.mdl model/final.mdl", 0);
  EXPECT_THAT(Text("model/final.mdl"), testing::StartsWith("<TransitionModel>"));
}

TEST_F(KeptFiles, AnEmptyInputEmptiesNoOutput) {
  for (const std::string program : {"add-deltas", "splice-feats", "feat-to-len", "feat-to-dim",
                                    "copy-feats", "apply-cmvn stats.mat"}) {
    for (const char* output : {"ark:f.ark", "ark,f:f.ark"}) {
      ExpectRefused(program + " ark:- </dev/null " + output, "the input is empty");
    }
  }
  Expect("add-deltas ark:- ark:new.ark </dev/null", 0);
}

TEST_F(KeptFiles, AnOutputMayBeAMountedFile) {
  WriteFile("volume", "a long earlier result, to be cut short");
  WriteFile("mounted", "");
  WriteFile("mount.sh", R"(mount --bind volume mounted && exec "$@")");
  const char* inside = "unshare --map-root-user --mount sh mount.sh";
  if (Run("--version", inside).status != 0) GTEST_SKIP() << "this user cannot mount a file";
  for (const char* output : {"ark,t:mounted", "ark,t,f:mounted"}) {
    const Outcome outcome = Run(std::string("feat-to-len ark:f.ark ") + output, inside);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(Text("volume"), "a 2 \nb 3 \n");
  }
}

}  // namespace
}  // namespace doppio::test
