// The doppio command, run as a user runs it.

#include <fmt/core.h>

#include <future>
#include <nlohmann/json.hpp>

#include "runtime/gpu.h"
#include "tools/command-test.h"

namespace doppio::test {
namespace {

using testing::HasSubstr;

class Command : public CommandTest {
 protected:
  /// The folder "data" has 12 noisy tones, of three pitches.
  Command() {
    const std::array labels = {"tief", "mittel", "höher"};
    std::array<std::string, 3> lists;
    for (int i = 0; i < 12; ++i) {
      Vector<float> noise(2400 + 100 * i);
      noise.SetRandn();
      std::vector<float> samples(noise.Dim());
      for (int32 t = 0; t < noise.Dim(); ++t)
        samples[t] = 300 * noise(t) + 8000 * std::sin(0.3 * (1 + i % 3) * t);
      WriteWav(fmt::format("data/{}.wav", i), 8000, samples);
      lists[0] += fmt::format("u{0:02} {0}.wav\n", i);
      lists[1] += fmt::format("u{:02} {}\n", i, labels[i % 3]);
      lists[2] += fmt::format("u{:02} s{}\n", i, i / 6);
    }
    WriteFile("data/wav.scp", lists[0]);
    WriteFile("data/utt2label", lists[1]);
    WriteFile("data/utt2spk", lists[2]);
  }

  void ExpectFailure(const std::string& arguments, const std::string& message,
                     const std::string& environment = "") const {
    const Outcome outcome = Run(arguments, environment);
    EXPECT_EQ(outcome.status, 1) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_FALSE(fs::exists(Dir() / "failed/final.raw"));
  }
};

using CommandOnBoth = CommandTestOnBoth<Command>;

TEST_P(CommandOnBoth, TrainsScoresAndPredicts) {
  const Outcome trained = Run("train --epochs=3 --valid=data data exp" + Where());
  ASSERT_EQ(trained.status, 0) << trained.err;
  EXPECT_THAT(trained.err, HasSubstr(GetParam() == kGpu ? "on the GPU" : "on the CPU"));
  EXPECT_THAT(trained.err, testing::ContainsRegex("epoch 3/3: rate 0.0001, .*utterances 12/12\n"));
  EXPECT_THAT(trained.err, testing::Not(HasSubstr("\r")));

  const auto scores =
      nlohmann::json::parse(Run("eval --json --predictions=found exp data" + Where()).out);
  EXPECT_EQ(scores["frames"], 420);
  EXPECT_GT(scores["frame_accuracy"], 0.9);
  EXPECT_GT(scores["objective"], -0.5);
  EXPECT_EQ(scores["utterances"], 12);
  EXPECT_EQ(scores["utterances_correct"], 12);
  const std::string labels = ReadFile(Dir() / "data/utt2label");
  EXPECT_EQ(ReadFile(Dir() / "found"), labels);

  fs::remove(Dir() / "data/utt2label");
  EXPECT_EQ(Run("eval exp data" + Where()).out, labels);
  EXPECT_TRUE(nlohmann::json::parse(
                  Run("eval --json --predictions=again exp data" + Where()).out)["objective"]
                  .is_null());
  EXPECT_EQ(ReadFile(Dir() / "again"), labels);
}

TEST_P(CommandOnBoth, AModelCarriesItsFrontEnd) {
  Expect("train --epochs=3 data global" + Where(), 0);
  Expect("train --epochs=3 --cmvn=speaker data speaker" + Where(), 0);
  Expect("train --epochs=3 --cmvn=speaker data global" + Where(), 1,
         "--cmvn was global and is now speaker");
  const std::string scores = Run("eval --json global data" + Where()).out;
  EXPECT_NE(Run("eval --json speaker data" + Where()).out, scores);
  fs::remove(Dir() / "data/utt2spk");
  EXPECT_EQ(Run("eval --json global data" + Where()).out, scores);
  Expect("eval speaker data" + Where(), 1, "data: has no utt2spk");

  // A lone utterance would lose its pitch, if its own mean were taken off.
  WriteFile("one/wav.scp", "u02 data/2.wav\n");
  EXPECT_EQ(Run("eval global one" + Where()).out, "u02 höher\n");

  WriteFile("wav.scp", "u02 data/2.wav\n");
  Expect("compute-mfcc-feats --sample-frequency=8000 scp:wav.scp ark:raw.ark", 0);
  Expect("eval --feats=ark:raw.ark global" + Where(), 1, "makes its own features");
  WriteFile("global/cmvn.mat", "[ 1 2 ]");
  Expect("eval global data" + Where(), 1, "cmvn.mat: the CMVN statistics are not those of 13");
}

TEST_P(CommandOnBoth, TheSeedDecidesTheBytes) {
  const auto train = [&](const std::string& flags) {
    EXPECT_EQ(
        Run("train --epochs=2 --restart --minibatch-size=100 data exp " + flags + Where()).status,
        0);
    return ReadFile(Dir() / "exp/final.raw");
  };
  const std::string first = train("--srand=4 --threads=1");
  EXPECT_TRUE(train("--srand=4 --threads=3 --valid=data") == first);
  EXPECT_FALSE(train("--srand=5") == first);
  EXPECT_TRUE(ReadFile(Dir() / "exp/backup-2/final.raw") == first);
}

TEST_P(CommandOnBoth, DivergenceIsAnError) {
  WriteFile("sgd.config",
            "AffineComponent input-dim=13 output-dim=20\nAffineComponent input-dim=20 "
            "output-dim=3\nSoftmaxComponent dim=3\n");
  ExpectFailure("train --nnet-config=sgd.config --initial-learning-rate=1e30 data failed" + Where(),
                "training diverged in epoch 1");
}

DOPPIO_RUN_ON_BOTH(CommandOnBoth);

TEST_F(Command, AFullGpuIsAnError) {
  UseGpu();
  if (IsSkipped() || HasFailure()) return;
  // Each frame has 1001 rows of a million columns.
  WriteFile("vast.config",
            "AffineComponent input-dim=13 output-dim=1000000\nPnormComponent input-dim=1000000 "
            "output-dim=1\n"
            "SpliceComponent input-dim=1 left-context=500 right-context=500\n"
            "AffineComponent input-dim=1001 output-dim=3\nSoftmaxComponent dim=3\n");
  constexpr size_t kFrameBytes = sizeof(float) * 1001 * 1000000;
  const detail::gpu::MemoryUsage before = detail::gpu::GetMemoryUsage();
  auto command = std::async(std::launch::async, [&] {
    ExpectFailure(
        fmt::format("train --use-gpu=yes --nnet-config=vast.config --minibatch-size={} data failed",
                    before.total / kFrameBytes + 1),
        "out of GPU memory: asked for");
  });
  // Other programs keep their room meanwhile.
  size_t least_free = before.free;
  while (command.wait_for(std::chrono::milliseconds(2)) != std::future_status::ready) {
    least_free = std::min(least_free, detail::gpu::GetMemoryUsage().free);
  }
  command.get();
  EXPECT_GT(least_free, before.free / 2);
}

TEST_F(Command, BadTrainingInputIsNamed) {
  const std::string train = "train --use-gpu=no data failed ";
  ExpectFailure(train + "--epochs=0", "--epochs is 0 but must be from 1 to 1048576");
  ExpectFailure(train + "--final-learning-rate=-1",
                "--final-learning-rate is -1 but must be finite and positive");
  ExpectFailure(train + "--srand=-1", "--srand");
  ExpectFailure(train + "--valid=absent", "absent: no such data directory");
  ExpectFailure("train --use-gpu=no data data/0.wav", "cannot make the directory data/0.wav");
  WriteFile("net.config", "AffineComponent input-dim=13 output-dim=4\nSoftmaxComponent dim=4\n");
  ExpectFailure(train + "--nnet-config=net.config",
                "net.config: the net has 4 outputs, but there are 3 labels");
  WriteFile("net.config", "AffineComponent input-dim=13 output-dim=3\n");
  ExpectFailure(train + "--nnet-config=net.config", "must end in a SoftmaxComponent");
  WriteWav("data/5.wav", 16000, std::vector<float>(1000));
  ExpectFailure(train, "mixed sample rates: data/5.wav has 16000 Hz, but data/0.wav has 8000 Hz");
  WriteFile("data/utt2label", "u00 tief\n");
  ExpectFailure(train, "data/utt2label: the utterance 'u01' (data/wav.scp:2) has no label");
  fs::remove(Dir() / "data/3.wav");
  ExpectFailure(train, "data/wav.scp:4: the file '3.wav' is neither");
}

TEST_F(Command, BadScoringInputIsNamed) {
  const std::string eval = "eval --use-gpu=no exp other ";
  ExpectFailure(eval, "exp/model.json: No such file");
  ASSERT_EQ(Run("train --use-gpu=no --epochs=1 data exp").status, 0);
  WriteWav("short.wav", 8000, std::vector<float>(199));
  WriteFile("other/wav.scp", "a data/0.wav\nb short.wav\n");
  const Outcome outcome = Run(eval);
  EXPECT_THAT(outcome.err, HasSubstr("other/wav.scp:2: skipping 'b'"));
  ExpectFailure(eval + "--predictions=absent/file", "cannot write absent/file");
  WriteWav("short.wav", 16000, std::vector<float>(1000));
  ExpectFailure(eval, "short.wav has 16000 Hz, but the training data has 8000 Hz");
  WriteFile("other/utt2label", "a tief\nb Tief\n");
  ExpectFailure(eval, "other/utt2label:2: the label 'Tief' is not among the 3");
  WriteFile("exp/model.json", R"({"format_version": 4})");
  ExpectFailure(eval, "has format version 4");
  WriteFile("exp/model.json", R"({"format_version": 1, "sample_rate": 4294975296})");
  ExpectFailure(eval, "model.json: sample_rate must be an integer");
}

TEST_F(Command, CommandsInWavScpRunOnlyIfAllowed) {
  ASSERT_EQ(Run("train --use-gpu=no --epochs=1 data exp").status, 0);
  WriteFile("other/wav.scp", "a touch ran; cat data/0.wav |\n");
  for (const char* arguments :
       {"eval exp other", "train other failed", "train --valid=other data failed",
        "whisper-mel scp:other/wav.scp ark:x"}) {
    ExpectFailure(arguments, "wav.scp:1: 'touch ran; cat data/0.wav |' is a command");
    EXPECT_THAT(Text("err"), HasSubstr("--allow-pipes"));
  }
  WriteFile("ranged.scp", "a touch ran |[0:1]\n");
  ExpectFailure("train --feats=scp:ranged.scp data failed", "is a command");
  EXPECT_FALSE(exists(Dir() / "ran"));
  EXPECT_THAT(Run("eval --use-gpu=no --allow-pipes exp other").out, testing::StartsWith("a "));
  WriteFile("other/wav.scp", "a cat data/0.wav; exit 2 |\n");
  ExpectFailure("eval --use-gpu=no --allow-pipes exp other", "the command exited with status 2");
}

TEST_F(Command, TrainsAndScoresUnderALimitOfAddressSpace) {
#ifdef DOPPIO_SANITIZED
  GTEST_SKIP() << "the sanitizer needs all of the address space";
#endif
  for (const char* arguments : {"train --epochs=1 data exp", "eval exp data"}) {
    const Outcome outcome = Run(arguments + std::string(" --use-gpu=no"),
                                "ulimit -v 400000 && timeout 60 env -u OMP_NUM_THREADS");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
  EXPECT_THAT(Run("info", "ulimit -v 280000 && env -u OMP_NUM_THREADS").out,
              HasSubstr("CPU threads: 1\n"));
}

TEST_F(Command, LinksLoseNothing) {
  WriteFile("exp/9.raw", "an earlier model");
  fs::create_symlink("9.raw", Dir() / "exp/final.raw");
  fs::create_symlink(WriteFile("target", ""), Dir() / "link");
  ASSERT_EQ(Run("train --use-gpu=no --epochs=1 --restart data exp").status, 0);
  ASSERT_EQ(Run("eval --use-gpu=no --predictions=link exp data").status, 0);
  EXPECT_EQ(ReadFile(Dir() / "exp/9.raw"), "an earlier model");
  EXPECT_THAT(ReadFile(Dir() / "target"), testing::StartsWith("u00 "));
}

TEST_F(Command, AFlagMayHaveUnderscores) {
  ExpectFailure("train --use_gpu no --minibatch_size=0 data failed", "--minibatch-size is 0");
  ExpectFailure("train --use-gpu=no -- --use_gpu failed", "--use_gpu: no such data directory");
}

TEST_F(Command, ExplainsItself) {
  for (const std::string subcommand : {"", "train", "eval", "info", "whisper-mel", "make-links"}) {
    const Outcome outcome = Run(subcommand + " --help");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.out, HasSubstr("Example:\n  doppio " + subcommand));
  }
  EXPECT_THAT(Run("info", "DOPPIO_ISA=baseline").out,
              testing::ContainsRegex(
                  "version: [0-9].*GPU: .*CPU instruction set: baseline.*BLAS core: [A-Za-z]"));
  ExpectFailure("info", "DOPPIO_ISA: 'sse9' is not", "DOPPIO_ISA=sse9");
  ExpectFailure("trian", "trian");
}

}  // namespace
}  // namespace doppio::test
