#include "doppio/nnet/trainer.h"

#include <fmt/core.h>

#include <fcntl.h>
#include <sys/file.h>

#include "base/checksum.h"
#include "doppio/base/random.h"
#include "io/stream/child.h"
#include "nnet/frames.h"
#include "nnet/model/editing.h"
#include "nnet/train/checkpoint.h"
#include "nnet/train/option-table.h"
#include "runtime/comm/nccl.h"

namespace doppio::test {
namespace {

using testing::HasSubstr;

class SpokenDigits : public OnBothWithReference {
 protected:
  /// Returns the share of test frames that it gets right.
  double Learn(TrainingOptions options, const std::string& name) {
    options.train.dir = Reference("fsdd/train");
    epochs.clear();
    Trainer(options, Dir() / name).Run({{}, [&](auto& report) { epochs.push_back(report); }});
    const Evaluation test = Evaluate(LoadClassifier(Dir() / name), {Reference("fsdd/test")});
    EXPECT_EQ(test.frames, 12326);
    EXPECT_GE(test.accuracy.value().utterances_correct, 298);
    return test.accuracy.value().frame_accuracy;
  }

  std::vector<EpochReport> epochs;
};

TEST_P(SpokenDigits, AreLearnedAsWellAsByKaldi) {
  TrainingOptions as_kaldi;
  as_kaldi.cmvn = Cmvn::kSpeaker;
  EXPECT_GE(Learn(as_kaldi, "exp"), 0.915);
  EXPECT_EQ(LoadClassifier(Dir() / "exp").nnet.NumParameters(), 287210);
  ASSERT_EQ(epochs.size(), 10);
  EXPECT_GT(epochs.front().objective, -0.42);
  EXPECT_GT(epochs.back().objective, -0.005);
  EXPECT_FLOAT_EQ(epochs.back().learning_rate, 0.0001);
}

TEST_P(SpokenDigits, AreRecognisedByDefaultWithNoListOfSpeakers) {
  Learn({}, "exp");
  fs::copy(Reference("fsdd/test"), Dir() / "test", fs::copy_options::recursive);
  fs::permissions(Dir() / "test", fs::perms::owner_write, fs::perm_options::add);
  ASSERT_TRUE(fs::remove(Dir() / "test/utt2spk"));
  const Classifier model = LoadClassifier(Dir() / "exp");
  EXPECT_EQ(Evaluate(model, {Dir() / "test"}).accuracy.value().objective,
            Evaluate(model, {Reference("fsdd/test")}).accuracy.value().objective);
}

TEST_P(SpokenDigits, AreLearnedAsWellInTf32) {
  if (GetParam() == kCpu) GTEST_SKIP() << "the CPU has no TF32";
  // The default net's products are too small for TF32 to be used.
  TrainingOptions options;
  options.pnorm_input_dim = 3000;
  options.pnorm_output_dim = 300;
  options.minibatch_size = 512;
  options.cmvn = Cmvn::kSpeaker;
  const double in_fp32 = Learn(options, "fp32");
  options.tf32 = true;
  EXPECT_NEAR(Learn(options, "tf32"), in_fp32, 0.005);
  EXPECT_FALSE(ReadFile(Dir() / "fp32/final.raw") == ReadFile(Dir() / "tf32/final.raw"));
}

DOPPIO_RUN_ON_BOTH(SpokenDigits);

class Runs : public OnBoth {
 protected:
  /// All of Kaldi's recipe, in 12 iterations, with a buffer that holds a third of the frames.
  TrainingOptions Options() const {
    if (!exists(Dir() / "feats.ark")) WriteFrames(Dir(), 12, 70);
    TrainingOptions options = TrainingOptions::KaldiRecipe();
    options.train = {
        {}, "ark:" + (Dir() / "feats.ark").string(), "ark:" + (Dir() / "classes.ark").string()};
    options.splice_width = 1;
    options.pnorm_input_dim = 24;
    options.pnorm_output_dim = 8;
    options.epochs = 2;
    options.extra_epochs = 1;
    options.minibatch_size = 16;
    options.initial_learning_rate = 0.01;
    options.frames_per_iteration = 220;
    options.shuffle_buffer = 300;
    options.checkpoint_seconds = 0;
    return options;
  }

  /// Goes on until `iterations` are done, and breaks off in the next.
  void RunUntil(const TrainingOptions& options, const std::string& name, int32 iterations) const {
    Trainer trainer(options, Dir() / name);
    const int32 all = trainer.Plan().iterations;
    EXPECT_ERROR(trainer.Run({[&](double share) {
                                if (share * all > iterations + 1e-9) throw Error("stop");
                              },
                              {}}),
                 "stop");
  }

  std::string Text(const std::string& name) const { return ReadFile(Dir() / name); }
};

TEST_P(Runs, TheRecipeLearnsAndEndsWithAMeanAndPriors) {
  TrainingOptions options = Options();
  options.rescale_layers = false;
  CuVector<float> mean;
  for (int32 done = 10; done <= 12; ++done) {
    done < 12 ? RunUntil(options, "exp", done) : void(Trainer(options, Dir() / "exp").Run());
    std::istringstream in(detail::Checkpoint::Decode(Text("exp/checkpoint")).nnet);
    Nnet nnet;
    nnet.Read(in, /*binary=*/true);
    if (mean.Dim() == 0) mean.Resize(nnet.NumParameters());
    mean.AddVec(1.0F / 3, detail::GetParameters(nnet));
  }
  const Classifier model = LoadClassifier(Dir() / "exp");
  EXPECT_EQ(model.nnet.NumComponents(), 14);
  EXPECT_TRUE(mean.ApproxEqual(detail::GetParameters(model.nnet), 1e-6));
  EXPECT_THAT(Elements(model.priors), testing::Each(testing::DoubleNear(0.25, 0.03)));
  const Accuracy accuracy = Evaluate(model, options.train).accuracy.value();
  EXPECT_GT(accuracy.frame_accuracy, 0.95);
  EXPECT_FALSE(accuracy.utterances_correct);
  double diagonal = 0;
  for (int32 c = 0; c < 4; ++c) diagonal += accuracy.confusion[c][c];
  EXPECT_NEAR(diagonal / 906, accuracy.frame_accuracy, 1e-9);
}

TEST_P(Runs, ResumeAfterAnyIterationToTheSameBytes) {
  TrainingOptions options = Options();
  const fs::path config =
      WriteFile("net.config",
                "AffineComponentPreconditionedOnline input-dim=6 output-dim=12 update-period=3\n"
                "DropoutComponent dim=12\nTanhComponent dim=12\n"
                "AffineComponentPreconditioned input-dim=12 output-dim=6\nSoftmaxComponent dim=6\n"
                "SumGroupComponent sizes=1:2:2:1\n");
  for (const std::string name : {"grown", "given"}) {
    if (name == "given") options.nnet_config = config;
    Trainer(options, Dir() / name).Run();
    for (int32 done = 0; done < 12; ++done) RunUntil(options, name + "-broken", done);
    Trainer last(options, Dir() / (name + "-broken"));
    EXPECT_EQ(last.Plan().iterations_done, 11);
    last.Run();
    for (const char* file : {"/final.raw", "/priors.vec"}) {
      EXPECT_TRUE(Text(name + "-broken" + file) == Text(name + file)) << name << file;
    }
    EXPECT_EQ(std::ranges::count(Text(name + "-broken/metrics.jsonl"), '\n'), 12);
  }
}

TEST_P(Runs, RefuseWhatHasChanged) {
  const fs::path exp = Dir() / "exp";
  RunUntil(Options(), "exp", 2);
  TrainingOptions options = Options();
  options.epochs = 3;
  options.srand = 1;
  EXPECT_ERROR(Trainer(options, exp),
               "has an unfinished run with other settings: --epochs was 2 and is now 3; --srand "
               "was 0 and is now 1");
  options = Options();
  options.valid = options.train;
  EXPECT_ERROR(Trainer(options, exp),
               "the number of validation utterances was not given and is now 12");

  const auto spoil = [&](const std::string& name, size_t at, const std::string& message) {
    const std::string whole = Text(name);
    std::string bytes = whole;
    bytes[at] ^= 1;
    WriteFile(name, bytes);
    EXPECT_ERROR(Trainer(Options(), exp), message);
    WriteFile(name, whole);
  };
  spoil("feats.ark", 18, "other settings: the checksum of the training input was");
  spoil("classes.ark", 11, "the checksum of the training targets was");
  fs::remove(exp / "checkpoint.previous");
  spoil("exp/checkpoint", 5000, "checkpoint: it is damaged");
  spoil("exp/checkpoint", 18, "checkpoint: it has format version 3");

  Trainer(Options(), exp).Run();
  const auto written = last_write_time(exp / "final.raw");
  EXPECT_ERROR(Trainer(options, exp), "has a finished model with other settings");
  EXPECT_TRUE(Trainer(Options(), exp).Plan().finished);
  EXPECT_TRUE(Bytes(Trainer(Options(), exp).Run().nnet, true) == Text("exp/final.raw"));
  fs::remove(exp / "checkpoint");
  EXPECT_ERROR(Trainer(Options(), exp), "has a model from another run");
  options.restart = true;
  Trainer(options, exp).Run();
  EXPECT_EQ(last_write_time(exp / "backup-1/final.raw"), written);
}

TEST_P(Runs, GoOnFromTheCheckpointBeforeADamagedOne) {
  Trainer(Options(), Dir() / "whole").Run();
  const auto damage = [&] {
    std::string bytes = Text("exp/checkpoint");
    bytes[bytes.size() / 2] ^= 1;
    WriteFile("exp/checkpoint", bytes);
  };
  const auto done = [&] { return Trainer(Options(), Dir() / "exp").Plan().iterations_done; };
  RunUntil(Options(), "exp", 5);
  damage();
  EXPECT_EQ(done(), 4);
  RunUntil(Options(), "exp", 5);
  fs::remove(Dir() / "exp/checkpoint");  // As a kill between the two renames leaves it.
  EXPECT_EQ(done(), 4);
  for (int run = 0; run < 2; ++run) {
    Trainer(Options(), Dir() / "exp").Run();
    EXPECT_TRUE(Text("exp/final.raw") == Text("whole/final.raw"));
    damage();
  }
}

TEST_P(Runs, ReplaceNoFileOfTheUsers) {
  for (const std::string name : {"labels.txt", "report.html", "model.json"}) {
    const fs::path own = WriteFile("exp/" + name, "my own");
    EXPECT_ERROR(Trainer(Options(), Dir() / "exp"), name + ": is not from this run");
    EXPECT_EQ(ReadFile(own), "my own");
    fs::remove(own);
  }
  RunUntil(Options(), "exp", 2);
  WriteFile("exp/labels.txt", "my own");
  Trainer(Options(), Dir() / "exp").Run();
  EXPECT_EQ(Text("exp/backup-1/labels.txt"), "my own");
}

TEST_P(Runs, HoldALockOnAFile) {
  const auto is_locked = [&] {
    const detail::FileDescriptor file(open((Dir() / "exp/.lock").c_str(), O_RDWR));
    return flock(file.Number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  };
  {
    const Trainer trainer(Options(), Dir() / "exp");
    EXPECT_TRUE(is_locked());
  }
  EXPECT_FALSE(is_locked());
}

TEST_P(Runs, AreScoredWithoutDropout) {
  const DataSource data = Options().train;
  const auto objective = [&](const std::string& dropout) {
    SeedRandom(1);
    Classifier model;
    model.nnet =
        NetOf("AffineComponent input-dim=6 output-dim=4\n" + dropout + "SoftmaxComponent dim=4\n");
    model.labels = {"0", "1", "2", "3"};
    return Evaluate(model, data).accuracy.value().objective;
  };
  EXPECT_EQ(objective("DropoutComponent dim=4\n"), objective(""));
}

TEST(Checkpoints, RefuseAbsurdJsonUnderARightChecksum) {
  const auto decode = [](const std::string& json) {
    detail::Checkpoint::Decode(
        fmt::format("doppio-checkpoint 1 {}\n{}", detail::Checksum().Add(json).value, json));
  };
  EXPECT_ERROR(decode(R"({"sizes": [1e100]})"), "size must be an integer");
  const std::string deep = std::string(1000000, '[') + std::string(1000000, ']');
  EXPECT_ERROR(decode(R"({"sizes": )" + deep + R"(, "data": 0})"), "not array");
}

TEST(Settings, AKeyThatOneSideLacksIsADifference) {
  const detail::Settings fewer = {{"epochs", 2}}, more = {{"epochs", 2}, {"tf32", true}};
  EXPECT_EQ(detail::Differences(fewer, more), "--tf32 was not given and is now true");
  EXPECT_EQ(detail::Differences(more, fewer), "--tf32 was true and is now not given");
  EXPECT_EQ(detail::Differences(fewer, {{"epochs", 2}, {"lda", nullptr}}), "");
}

TEST(Settings, EachOptionCountsUnlessItIsFree) {
  const detail::Settings usual = detail::OptionSettings({}, 1);
  for (const detail::TrainingOption& option : detail::TrainingOptionTable()) {
    TrainingOptions options;
    const auto change = [&]<class T>(T TrainingOptions::*member) {
      if constexpr (std::is_same_v<T, fs::path>) {
        options.*member = Fixture("stored/1/hmm.txt");
      } else if constexpr (std::is_arithmetic_v<T>) {
        options.*member = static_cast<T>(options.*member == T{});
      } else {
        (options.*member).emplace();
      }
    };
    std::visit(change, option.member);
    const std::string found = detail::Differences(usual, detail::OptionSettings(options, 1));
    EXPECT_EQ(found.starts_with(option.Flag() + " was "),
              option.role != detail::TrainingOption::kFree)
        << option.name << ": " << found;
  }
}

TEST_P(Runs, LeaveAReportInWhichLabelsStayText) {
  TrainingOptions options = Options();
  WriteFile("data/utt2label", "u0 <script>\nu1 a&b\nu2 <script>\n");
  options.train = {Dir() / "data", options.train.feats};
  Trainer(options, Dir() / "exp").Run();
  const std::string page = Text("exp/report.html");
  EXPECT_THAT(page, testing::AllOf(HasSubstr("<polyline"), HasSubstr("frames a second"),
                                   HasSubstr("<th>&#60;script&#62;</th><th>a&#38;b</th>")));
  EXPECT_THAT(page, testing::Not(testing::ContainsRegex("<script|http|nan")));
}

DOPPIO_RUN_ON_BOTH(Runs);

/// A process can hold only one of NCCL's ranks on a GPU; the command's tests have two.
using Nccl = Test;

TEST_F(Nccl, SumsOnAGpu) {
  UseGpu();
  if (IsSkipped() || HasFailure()) return;
  if (const std::string why = ErrorOf(detail::gpu::Ring::Load); !why.starts_with("(")) {
    GTEST_SKIP() << why;
  }
  const auto values = Parse<CuVector<float>>("[ 1 2 3 ]");
  CuVector<float> sums(3);
  const auto ring = detail::gpu::Ring::Join(detail::gpu::Ring::NewId(), 0, 1);
  ring->Sum(values.Data(), sums.Data(), values.Dim(), std::nullopt);
  EXPECT_THAT(Elements(sums), testing::ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace doppio::test
