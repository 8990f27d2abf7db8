// Kaldi's programs for nets.

#include "doppio/io/table.h"
#include "tools/command-test.h"

namespace doppio::test {
namespace {

using testing::HasSubstr;

class NnetPrograms : public CommandTestOnBoth<> {
 protected:
  void SetUp() override {
    NeedReferenceData();
    if (IsSkipped() || HasFatalFailure()) return;
    CommandTestOnBoth::SetUp();
    fs::create_directory_symlink(Reference("nnet"), Dir() / "k");
  }

  void ExpectOutputs(const std::string& command, const std::string& expected,
                     double tolerance) const {
    Expect(command + " ark:k/input.ark ark:found", 0);
    const Archive found = Table("found");
    const Archive wanted = Table(expected);
    ASSERT_EQ(found.size(), wanted.size()) << command;
    for (size_t i = 0; i < found.size(); ++i) {
      EXPECT_EQ(found[i].first, wanted[i].first);
      EXPECT_LE(AbsoluteErrors(found[i].second, wanted[i].second).Max(), tolerance) << command;
    }
  }
};

TEST_P(NnetPrograms, ComputeKaldisOutputs) {
  ExpectOutputs("nnet-compute" + Where() + "k/pnorm.raw", "k/output.ark", 1e-5);
  ExpectOutputs("nnet-compute" + Where() + "'cat k/mixed.raw.txt |'", "k/mixed-output.ark", 1e-5);
  ExpectOutputs("nnet-compute --apply-log=true --pad-input=false" + Where() + "k/pnorm.raw",
                "k/output-log-nopad.ark", 5e-5);
  EXPECT_THAT(Text("err"), HasSubstr("too short"));
  ExpectOutputs("nnet-am-compute --divide-by-priors --apply-log" + Where() + "k/pnorm.mdl",
                "k/output-priors-log.ark", 5e-5);
  Expect("nnet-compute" + Where() + "k/pnorm.raw ark:k/output.ark ark:wrong", 255,
         "has 10 features a frame, but the net takes 13");
  EXPECT_FALSE(exists(Dir() / "wrong"));
}

DOPPIO_RUN_ON_BOTH(NnetPrograms);

class NnetCopies : public NnetPrograms {};

TEST_P(NnetCopies, GiveKaldisBytes) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"nnet-am-copy --binary=false k/pnorm.mdl -", "pnorm.mdl.txt"},
      {"nnet-am-copy - - <k/pnorm.mdl", "pnorm.mdl"},
      {"nnet-to-raw-nnet k/pnorm.mdl -", "pnorm.raw"},
      {"raw-nnet-copy --binary=false k/mixed.raw -", "mixed.raw.txt"}};
  for (const auto& [command, file] : cases)
    EXPECT_TRUE(Run(command).out == Text("k/" + file)) << command;
}

TEST_P(NnetCopies, DescribeAsKaldiDoes) {
  std::string info = Text("k/pnorm.info");
  // It is 0.1519116. Kaldi loses digits in float, and prints either, by its BLAS kernels.
  info.replace(info.find("0.151911"), 8, "0.151912");
  EXPECT_EQ(Run("nnet-am-info k/pnorm.mdl").out, info);
  EXPECT_EQ(Run("raw-nnet-info k/pnorm.raw").out, info.substr(0, info.find("prior")));
  Expect("nnet-am-info k/pnorm.raw", 255, "k/pnorm.raw: is a raw net");
}

TEST_P(NnetCopies, StartFromAConfig) {
  const std::string net = Run("nnet-init --srand=3 k/mixed.config -").out;
  EXPECT_EQ(net.size(), Text("k/mixed.raw").size());
  EXPECT_TRUE(Run("nnet-init --srand=3 - - <k/mixed.config").out == net);
  EXPECT_FALSE(Run("nnet-init --srand=4 k/mixed.config -").out == net);
}

TEST_P(NnetCopies, EditModels) {
  const auto info = [&](const std::string& edits, const std::string& flag = "") {
    Expect("nnet-am-copy " + edits + " k/pnorm.mdl edited", 0);
    return Run("nnet-am-info " + flag + " edited").out;
  };
  EXPECT_EQ(info("--learning-rate-factor=2", "--print-learning-rates"), "0.008:0.008:0.008\n");
  EXPECT_EQ(
      info("--learning-rates=1:2:3 --learning-rate-scales=AffineComponentPreconditionedOnline=0.5",
           "--print-learning-rates"),
      "0.5:1:1.5\n");
  EXPECT_THAT(info("--truncate=5"), testing::EndsWith("output-dim=20\nprior dimension: 0\n"));
  EXPECT_THAT(info("--scales=2:1:1"), HasSubstr("bias-params-stddev=1.19355"));
  const std::string merged =
      info("--remove-preconditioning --collapse --match-updatableness=false");
  EXPECT_THAT(merged, HasSubstr("num-components 11\n"));
  EXPECT_THAT(merged,
              HasSubstr("component 1 : FixedAffineComponent, input-dim=65, output-dim=100"));
  EXPECT_THAT(merged, HasSubstr("component 4 : AffineComponent, "));
  ExpectOutputs("nnet-am-compute edited", "k/output.ark", 1e-5);
  Expect("nnet-am-copy --learning-rates=1:2 k/pnorm.mdl -", 255, "has 2 numbers for 3 trained");
  Expect("raw-nnet-copy --truncate=13 k/pnorm.raw -", 255, "must be from 1 to 12");
}

INSTANTIATE_TEST_SUITE_P(, NnetCopies, testing::Values(kCpu));

}  // namespace
}  // namespace doppio::test
