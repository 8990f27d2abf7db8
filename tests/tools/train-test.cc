// doppio train on tables: killed, resumed, and on several ranks.

#include <nlohmann/json.hpp>

#include "doppio/nnet/acoustic-model.h"
#include "doppio/nnet/editing.h"
#include "nnet/frames.h"
#include "tools/command-test.h"

namespace doppio::test {
namespace {

using testing::HasSubstr;

class Tables : public CommandTestOnBoth<> {
 protected:
  Tables() { WriteFrames(Dir(), 16, 90); }

  /// Options and then a directory may follow.
  static std::string Train() { return "train --threads=1" + Where() + kData; }
  static std::string Recipe() {
    return Train() +
           "--recipe=kaldi --pnorm-input-dim=24 --pnorm-output-dim=8 --minibatch-size=16 "
           "--frames-per-iteration=200 --shuffle-buffer=500 --checkpoint-seconds=0 "
           "--initial-learning-rate=0.02 ";
  }
  double FrameAccuracy(const std::string& dir, const std::string& data = kData) const {
    return nlohmann::json::parse(
        Run("eval --json --use-gpu=no " + dir + " " + data).out)["frame_accuracy"];
  }

  static constexpr const char* kData = "--feats=ark:feats.ark --targets=ark:classes.ark ";
};

TEST_P(Tables, GiveAnAcousticModel) {
  WriteFile("hmm",
            "<TransitionModel> <Topology> <TopologyEntry> <ForPhones> 1 2 3 4 </ForPhones> "
            "<State> 0 <PdfClass> 0 <Transition> 1 1 </State> <State> 1 </State> </TopologyEntry> "
            "</Topology> <Triples> 4 1 0 0 2 0 1 3 0 2 4 0 3 </Triples> <LogProbs> [ 0 0 0 0 0 ] "
            "</LogProbs> </TransitionModel> ");
  Expect(Recipe() +
             "--epochs=2 --extra-epochs=0 --transition-model=hmm --valid-feats=ark:feats.ark "
             "'--valid-targets=ark:cat classes.ark |' exp",
         0, "epoch 2/2: rate 0.002");
  EXPECT_GT(FrameAccuracy("exp"), 0.9);
  EXPECT_THAT(Run("nnet-am-info exp/final.mdl").out, HasSubstr("prior dimension: 4, prior sum: 1"));
  EXPECT_TRUE(Run("nnet-to-raw-nnet exp/final.mdl -").out == Text("exp/final.raw"));
  std::istringstream lines(Text("exp/metrics.jsonl"));
  nlohmann::json last;
  for (std::string line; std::getline(lines, line);) last = nlohmann::json::parse(line);
  EXPECT_EQ(last["iteration"], 16);
  EXPECT_GT(last["valid_frame_accuracy"], 0.9);

  Expect(Train() + "--epochs=1 --init-model=exp/final.mdl more", 0);
  EXPECT_TRUE(exists(Dir() / "more/final.mdl"));
  Expect(Train() + "--num-classes=3 few", 1, "the utterance 'u15' has the class 3 at frame 0");
  Expect(Train() + "--num-classes=5 --transition-model=hmm few", 1, "has 4 pdfs, but there are 5");
  Expect("train --feats=ark:feats.ark few", 1, "has no targets");
  Expect(Train() + "--init-model=exp/final.raw --lda few", 1, "--lda cannot change a net");
  Expect("train few", 1, "expected DATA_DIR and EXP_DIR");
}

TEST_P(Tables, KilledRunsEndWithTheSameBytes) {
  Expect(Recipe() + "whole", 0);
  // Each run is killed a moment after it has made some progress.
  WriteFile("kill.sh", R"sh(delay=$1; shift; before=$(cat broken/metrics.jsonl | wc -l); "$@" &
    while [ "$(cat broken/metrics.jsonl | wc -l)" = "$before" ] && kill -0 $!; do :; done
    sleep "$delay"; kill -9 $!; wait $!)sh");
  int kills = 0;
  for (const char* delay : {"0", "0.001", "0.003", "0.007"}) {
    if (exists(Dir() / "broken/final.raw")) break;
    kills += Run(Recipe() + "broken", fmt::format("sh kill.sh {}", delay)).status == 137 ? 1 : 0;
  }
  EXPECT_GT(kills, 0);
  Expect(Recipe() + "--srand=1 broken", 1, "--srand was 0 and is now 1");
  Expect(Recipe() + "broken", 0);
  EXPECT_TRUE(Text("broken/final.raw") == Text("whole/final.raw"));
  EXPECT_EQ(std::distance(fs::directory_iterator(Dir() / "broken"), {}), 7);
  Expect(Recipe() + "broken", 0, "already has this run's finished model");
}

DOPPIO_RUN_ON_BOTH(Tables);

class Ranks : public Tables {
 protected:
  void SetUp() override {
#ifndef DOPPIO_HAVE_MPI
    GTEST_SKIP() << "this build has no MPI";
#endif
    Tables::SetUp();
  }

  Outcome RunOn(int ranks, const std::string& arguments, const std::string& wrapper = "") const {
    return Run(arguments, fmt::format("timeout 600 mpirun --allow-run-as-root --oversubscribe "
                                      "--bind-to none -n {} {}",
                                      ranks, wrapper));
  }
};

/// With one plain step over all of each shard, the mean of the ranks' nets is exactly the net that
/// one rank gets at the same rate.
TEST_P(Ranks, TheLearningRateMeansTheSameAtAnyNumber) {
  WriteFile("net.config",
            "AffineComponent input-dim=6 output-dim=4 param-stddev=0 "
            "bias-stddev=0\nSoftmaxComponent dim=4\n");
  const std::string train = Train() + "--nnet-config=net.config --minibatch-size=9999 --epochs=3 ";
  Expect(train + "1", 0);
  const auto weights = [&](int ranks) {
    return detail::GetParameters(ReadObject<Nnet>(Dir() / std::to_string(ranks) / "final.raw"));
  };
  for (const int ranks : {2, 4}) {
    const Outcome outcome = RunOn(ranks, train + std::to_string(ranks));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(fmt::format("as one of {} ranks", ranks)));
    EXPECT_TRUE(weights(1).ApproxEqual(weights(ranks), 1e-5));
  }
}

TEST_P(Ranks, AKilledOneStopsTheJobWhichThenResumes) {
  WriteFile("kill.sh", R"sh(if [ "$OMPI_COMM_WORLD_RANK" = 1 ]; then
      (while [ ! -e "$DIR/checkpoint" ] && kill -0 $$; do :; done; kill -9 $$) &
    fi; exec "$@")sh");
  for (const int ranks : {2, 4}) {
    const std::string train = Recipe() + "--epochs=60 ";
    const std::string whole = fmt::format("whole{}", ranks);
    const std::string broken = fmt::format("broken{}", ranks);
    ASSERT_EQ(RunOn(ranks, train + whole).status, 0) << Text("err");
    EXPECT_GT(FrameAccuracy(whole), 0.95);
    EXPECT_EQ(RunOn(ranks, train + broken, "env DIR=" + broken + " sh kill.sh").status, 137);
    EXPECT_FALSE(exists(Dir() / broken / "final.raw"));
    Expect(train + broken, 1, fmt::format("the number of ranks was {} and is now 1", ranks));
    EXPECT_THAT(RunOn(ranks, train + broken).err, HasSubstr("resuming after iteration"));
    EXPECT_TRUE(Text(broken + "/final.raw") == Text(whole + "/final.raw"));
  }
}

TEST_P(Ranks, AnErrorOnOneStopsTheJob) {
  const Outcome outcome =
      RunOn(2, Train() + "--valid-feats=ark:absent --valid-targets=ark:classes.ark exp");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("absent: No such file"));
}

TEST_P(Ranks, TwoLearnSpokenDigitsAsWellAsOne) {
  NeedReferenceData();
  if (IsSkipped() || HasFatalFailure()) return;
  if (GetParam() == kCpu) GTEST_SKIP() << "this takes minutes on the CPU";
  const std::string train = "train" + Where() + Reference("fsdd/train").string();
  Expect(train + " 1", 0);
  ASSERT_EQ(RunOn(2, train + " 2").status, 0);
  EXPECT_NEAR(FrameAccuracy("2", Reference("fsdd/test")),
              FrameAccuracy("1", Reference("fsdd/test")), 0.005);
}

DOPPIO_RUN_ON_BOTH(Ranks);

}  // namespace
}  // namespace doppio::test
