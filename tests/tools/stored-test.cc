// What a release stored must open in every later one. tests/stored/N has files of format version N,
// and they never change.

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

DOPPIO_RUN_ON_BOTH(Stored);

}  // namespace
}  // namespace doppio::test
