// What a release stored must open in every later one. tests/stored/N has files of format version N,
// and they never change. The models named tones are trained on the audio in tests/stored/tones.

#include <nlohmann/json.hpp>

#include "tools/command-test.h"

namespace doppio::test {
namespace {

class Stored : public CommandTestOnBoth<> {
 protected:
  Stored() { fs::copy(Fixture("stored/1"), Dir(), fs::copy_options::recursive); }

  nlohmann::json Scores(const std::string& dir) const {
    return nlohmann::json::parse(
        Run("eval --json --feats=ark:feats.txt --targets=ark:classes.txt" + Where() + dir).out);
  }
};

TEST_P(Stored, AModelOfVersion1GivesItsScores) {
  const auto stored = nlohmann::json::parse(Text("scores.json"));
  const auto scores = Scores("finished");
  EXPECT_EQ(scores["frame_accuracy"], stored["frame_accuracy"]);
  EXPECT_NEAR(scores["objective"], stored["objective"], 1e-5);
}

TEST_P(Stored, ACheckpointOfVersion1Resumes) {
  Expect("train $(cat flags.txt)" + Where() + "unfinished", 0, "resuming after iteration 7 of 8");
  EXPECT_NEAR(Scores("unfinished")["objective"], Scores("finished")["objective"], 1e-4);
  Expect("train $(cat flags.txt)" + Where() + "finished", 0,
         "already has this run's finished model");
}

TEST_P(Stored, ACheckpointOfEachVersionKnowsItsConfigAndValidationData) {
  fs::copy(Fixture("stored/2/config-unfinished"), Dir() / "second");
  for (const std::string dir : {"config-unfinished", "second"}) {
    const std::string train = "train $(cat config-flags.txt)" + Where() + dir;
    const std::string valid = " --valid-feats=ark:feats.txt --valid-targets=ark:classes.txt";
    Expect(train, 1, "the number of validation frames was 32 and is now not given");
    Expect(train + valid + " --tf32", 1, ": --tf32 was false and is now true. Undo");
    const std::string scales = Text("scales.txt");
    WriteFile("scales.txt", "[ 1 3 ]\n");
    Expect(train + valid, 1, "--nnet-config was a file with the checksum");
    WriteFile("scales.txt", scales);
    Expect(train + valid, 0, "resuming after iteration 2 of 3");
    EXPECT_TRUE(Text(dir + "/checkpoint").starts_with("doppio-checkpoint 2 "));
    Expect(train + valid, 0, "already has this run's finished model");
  }
  EXPECT_NEAR(Scores("config-unfinished")["objective"], Scores("second")["objective"], 1e-4);
}

TEST_P(Stored, ACheckpointOfAnNnet3NetResumesWithEachOptimizer) {
  fs::copy(Fixture("stored/2/graph"), Dir(), fs::copy_options::recursive);
  for (const std::string optimizer : {"natural-gradient", "adamw"}) {
    Expect(fmt::format("train $(cat graph-flags.txt) {0} --optimizer={1} {1}", Where(), optimizer),
           0, "resuming after iteration 2 of 3");
    EXPECT_NEAR(Scores(optimizer)["objective"],
                nlohmann::json::parse(Text(optimizer + ".json"))["objective"], 1e-3);
  }
}

DOPPIO_RUN_ON_BOTH(Stored);

class StoredForAudio : public CommandTestOnBoth<> {
 protected:
  StoredForAudio() { fs::copy(Fixture("stored"), Dir(), fs::copy_options::recursive); }

  void ExpectScores(const std::string& version, const std::string& name) const {
    const auto stored = nlohmann::json::parse(Text(version + "/tones-scores.json"));
    const auto scores = nlohmann::json::parse(
        Run(fmt::format("eval --json {} {}/{} tones", Where(), version, name)).out);
    EXPECT_NEAR(scores["objective"], stored["objective"], 1e-4) << version << " " << name;
  }

  static std::string Train() { return "train $(cat tones/flags.txt)" + Where() + "tones "; }
};

TEST_P(StoredForAudio, AModelOfEachVersionGivesItsScores) {
  for (const std::string version : {"1", "2"}) {
    ExpectScores(version, "tones-finished");
    Expect(Train() + version + "/tones-finished", 0, "already has this run's finished model");
  }
}

TEST_P(StoredForAudio, ARunFromBeforeGlobalCmvnGoesOnBySpeaker) {
  fs::copy(Dir() / "1/tones-unfinished", Dir() / "1/named");
  Expect(Train() + "--cmvn=global 1/named", 1, "--cmvn was speaker and is now global");
  Expect(Train() + "--cmvn=speaker 1/named", 0, "resuming after iteration 5 of 6");
  Expect(Train() + "1/tones-unfinished", 0, "resuming after iteration 5 of 6");
  for (const char* name : {"named", "tones-unfinished"}) ExpectScores("1", name);
}

DOPPIO_RUN_ON_BOTH(StoredForAudio);

}  // namespace
}  // namespace doppio::test
