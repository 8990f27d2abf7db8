#include "doppio/io/parse-options.h"

#include "support/testing.h"

namespace doppio::test {
namespace {

using testing::ElementsAre;

class Options : public Test {
 protected:
  /// Returns the positional arguments.
  std::vector<std::string> Read(std::vector<const char*> words) {
    ParseOptions options("usage");
    options.Register("num_bins", &bins, "");
    options.Register("dither", &dither, "");
    options.Register("snip", &snip, "");
    options.Register("window", &window, "");
    words.insert(words.begin(), {"program", "--print-args=false"});
    options.Read(static_cast<int>(words.size()), words.data());
    std::vector<std::string> arguments;
    for (int i = 1; i <= options.NumArgs(); ++i) arguments.push_back(options.GetArg(i));
    return arguments;
  }

  int32 bins = 0;
  float dither = 1;
  bool snip = false;
  std::string window;
};

TEST_F(Options, EndAtTheFirstArgument) {
  EXPECT_THAT(Read({"--NUM-bins= 3", "--snip", "a", "--dither=0"}), ElementsAre("a", "--dither=0"));
  EXPECT_EQ(std::tuple(bins, snip, dither), std::tuple(3, true, 1));
  EXPECT_THAT(Read({"--snip=F", "--", "--snip"}), ElementsAre("--snip"));
  EXPECT_FALSE(snip);
}

TEST_F(Options, OverrideConfigFiles) {
  const std::string config =
      "--config=" +
      WriteFile("a.conf", "\xEF\xBB\xBF# title\r\n\r\n--num_bins=5 # five\r\n--window='a b'")
          .string();
  Read({"--num-bins=7", config.c_str()});
  EXPECT_EQ(std::tuple(bins, window), std::tuple(7, "'a b'"));
  const std::string bad = "--config=" + WriteFile("b.conf", "\ndither=1\n").string();
  EXPECT_ERROR(Read({bad.c_str()}), "b.conf:2: 'dither=1' is not an option");
}

TEST_F(Options, RefuseWhatTheyCannotRead) {
  EXPECT_ERROR(Read({"--bins=1"}), "there is no option '--bins'");
  EXPECT_ERROR(Read({"--num-bins=1.5"}), "--num-bins: '1.5' is not a whole number");
  EXPECT_ERROR(Read({"--dither", "1"}), "--dither: it needs = and a value");
  EXPECT_ERROR(Read({"--snip="}), "not true or false");
}

}  // namespace
}  // namespace doppio::test
