// doppio train on tables: killed, resumed, and on several ranks.

#include <nlohmann/json.hpp>

#include "doppio/nnet/acoustic-model.h"
#include "nnet/frames.h"
#include "nnet/model/editing.h"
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
  EXPECT_EQ(std::distance(fs::directory_iterator(Dir() / "broken"), {}), 9);
  Expect(Recipe() + "broken", 0, "already has this run's finished model");
}

TEST_P(Tables, MustBeOfTheKindThatTheModelKnows) {
  Expect(Train() + "--epochs=1 exp", 0);
  Expect("copy-matrix --scale=12 ark:feats.ark ark:wide.ark", 0);
  Expect("eval --feats=ark:wide.ark exp" + Where(), 1,
         "compute and normalise them in the same way");
  Expect(Train() + "--cmvn=global other", 1, "--cmvn is for audio");
}

TEST_P(Tables, OfTransitionIdsAreRecognised) {
  WriteFile("ids.sh", "$TEST_PROGRAM copy-int-vector ark:classes.ark ark,t:- | sed 's/ 0/ 9/g'");
  const std::string train = "train --epochs=1 --feats=ark:feats.ark '--targets=ark:sh ids.sh |' ";
  Expect(train + "--num-classes=4 exp" + Where(), 1, "ali-to-pdf");
  EXPECT_THAT(Text("err"), HasSubstr("6 more of one kind were left out"));
  Expect(train + "exp" + Where(), 0, "ali-to-pdf");
  EXPECT_THAT(Run(Train() + "--num-classes=3 few").err, testing::Not(HasSubstr("ali-to-pdf")));
}

TEST_P(Tables, AreTrainedOnAloneInTheShellOfSrun) {
  const std::string step = "SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=";
  const Outcome lone = Run(Train() + "--epochs=1 exp", step + "0 SLURM_PTY_PORT=7");
  EXPECT_EQ(lone.status, 0) << lone.err;
  EXPECT_THAT(lone.err, testing::Not(testing::ContainsRegex("rank|warning")));
  const Outcome unjoined = Run(Train() + "--epochs=1 other", step + "1");
  EXPECT_EQ(unjoined.status, 1);
  EXPECT_THAT(unjoined.err, HasSubstr("srun --mpi=pmix"));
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
    EXPECT_THAT(outcome.err, testing::ContainsRegex(fmt::format("rank 1 is on .*, with the {}PU",
                                                                GetParam() == kGpu ? 'G' : 'C')));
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

TEST_P(Ranks, ShareTheStatisticsOfATdnnfAndResume) {
  WriteFile("net.config", Tdnnf(6, 4, 16, 8, {1, 3}, 0.1F));
  for (const std::string optimizer : {"natural-gradient", "adamw"}) {
    const std::string train = fmt::format(
        "{}--nnet-config=net.config --minibatch-size=8 --frames-per-chunk=4 --epochs=4 "
        "--initial-learning-rate=0.01 --optimizer={} {}",
        Train(), optimizer, optimizer);
    ASSERT_EQ(RunOn(2, train).status, 0) << Text("err");
    EXPECT_GT(FrameAccuracy(optimizer), 0.95);
    const std::string whole = Text(optimizer + "/final.raw");
    fs::remove(Dir() / optimizer / "final.raw");
    fs::rename(Dir() / optimizer / "checkpoint.previous", Dir() / optimizer / "checkpoint");
    EXPECT_THAT(RunOn(2, train).err, HasSubstr("resuming after iteration 3 of 4"));
    EXPECT_TRUE(Text(optimizer + "/final.raw") == whole);
  }
}

TEST_P(Ranks, AnErrorOnOneStopsTheJob) {
  const Outcome outcome =
      RunOn(2, Train() + "--valid-feats=ark:absent --valid-targets=ark:classes.ark exp");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("absent: No such file"));
}

TEST_P(Ranks, AverageOverNcclOrAgreeOnMpi) {
  if (GetParam() == kCpu) GTEST_SKIP() << "NCCL is for GPUs";
  // NCCL takes ranks with different NCCL_HOSTID for different machines, so they may share a GPU.
  WriteFile("apart.sh", R"sh(export NCCL_HOSTID=host$OMPI_COMM_WORLD_RANK NCCL_SOCKET_IFNAME=lo
    [ "$OMPI_COMM_WORLD_RANK" = "$1" ] && export NCCL_NET=absent; shift; exec "$@")sh");
  const auto train = [&](const std::string& dir, const std::string& wrapper, const char* news) {
    const Outcome outcome = RunOn(2, Train() + "--epochs=2 " + dir, wrapper);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, testing::ContainsRegex(news));
    return Text(dir + "/final.raw");
  };
  const std::string over_mpi = train("shared", "", "averaging over MPI.*ranks share a GPU");
  EXPECT_TRUE(train("nccl", "sh apart.sh none", "averaging over NCCL") == over_mpi);
  EXPECT_TRUE(train("broken", "sh apart.sh 1", "averaging over MPI, and not NCCL: rank .: NCCL") ==
              over_mpi);
}

TEST_P(Ranks, NoneFallsToTheCpuAlone) {
  if (GetParam() == kCpu) GTEST_SKIP() << "one rank needs a GPU";
  WriteFile("hide.sh",
            R"sh([ "$OMPI_COMM_WORLD_RANK" = 1 ] && export CUDA_VISIBLE_DEVICES=; exec "$@")sh");
  const Outcome outcome = RunOn(2, std::string("train exp ") + kData, "sh hide.sh");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("some ranks have a GPU, but not rank 1"));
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
