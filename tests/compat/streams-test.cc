// Kaldi's Input and Output. tests/kaldi holds them, and the helpers, to Kaldi's own.

#include <sys/wait.h>

#include "support/testing.h"
#include "util/common-utils.h"

namespace doppio::test {
namespace {

using KaldiStreams = Test;
using testing::ExitedWithCode;

TEST_F(KaldiStreams, FilesAppearWholeAndCanBeSought) {
  const std::string path = Dir() / "file";
  kaldi::Output out(path, /*binary=*/false);
  out.Stream() << 1.0 / 3 << std::endl;  // NOLINT(performance-avoid-endl)
  EXPECT_EQ(out.Stream().tellp(), 10);
  out.Stream().seekp(0) << '9';
  EXPECT_FALSE(fs::exists(path));
  EXPECT_TRUE(out.Close());
  EXPECT_FALSE(out.IsOpen() || out.Close());
  EXPECT_EQ(ReadFile(path), "9.3333333\n");

  bool binary = true;
  kaldi::Input in(path, &binary);
  EXPECT_FALSE(binary);
  EXPECT_EQ(in.Stream().seekg(0, std::ios::end).tellg(), 10);
  EXPECT_EQ(in.Stream().seekg(1).get(), '.');
  EXPECT_EQ(in.Close(), 0);
  EXPECT_ERROR(in.Stream(), "is not open");
  EXPECT_FALSE(in.Open(path + ".absent"));
  EXPECT_FALSE(out.Open(path + "/below", true));
  EXPECT_ERROR(kaldi::Input(WriteFile("nul", {"\0A", 2}), &binary), "nul: not a Kaldi file");
}

TEST_F(KaldiStreams, PeekTokenLooksPastTheEndOfABuffer) {
  std::string text;
  for (int32 i = 0; i < 40000; ++i) text += "<A ";  // Some < is the last byte of a read.
  kaldi::Input in(WriteFile("tokens", text));
  for (int32 i = 0; i < 40000; ++i) {
    ASSERT_EQ(kaldi::PeekToken(in.Stream(), false), 'A');
    kaldi::ExpectToken(in.Stream(), false, "<A");
  }
}

TEST_F(KaldiStreams, AFailedCommandIsHeardOf) {
  const auto read_all = [] {
    kaldi::Input in("echo 1; exit 3 |");
    for (std::string line; std::getline(in.Stream(), line);) EXPECT_EQ(line, "1");
    return in;
  };
  EXPECT_EQ(WEXITSTATUS(read_all().Close()), 3);
  EXPECT_EXIT(read_all(), ExitedWithCode(255), "ERROR.*exit 3.*exited with status 3");
  EXPECT_EQ(kaldi::Input("yes |").Stream().get(), 'y');  // One that is cut off has not failed.

  Vector<float> v;
  EXPECT_ERROR(kaldi::ReadKaldiObject("echo [ 1 ]; false |", &v), "exited with status 1");
  EXPECT_ERROR(kaldi::ReadKaldiObject(WriteFile("v", "[ x ]"), &v), "/v: row 1");
  EXPECT_ERROR(kaldi::WriteKaldiObject(v, "| cat >/dev/null; false", true), "status 1");
}

TEST_F(KaldiStreams, AFailedWriteNeverEndsWell) {
  const auto fill = [] {
    kaldi::Output out("/dev/full", true);
    return out;
  };
  EXPECT_FALSE(fill().Close());
  EXPECT_EXIT(fill(), ExitedWithCode(255), "/dev/full: No space");

  const std::string path = WriteFile("old", "old");
  const auto fail_midway = [&] {
    kaldi::Output out(path, true);
    KALDI_ERR << "midway";
  };
  EXPECT_ERROR(fail_midway(), "midway");
  kaldi::Output out(path, true);
  out.Stream().setstate(std::ios::failbit);
  EXPECT_FALSE(out.Close());
  EXPECT_EQ(ReadFile(path), "old");
}

TEST_F(KaldiStreams, StandardStreamsAreSharedWithTheProgram) {
  std::stringstream both("[ 1 ]\n[ 2 ]\n", std::ios::in | std::ios::out | std::ios::ate);
  std::streambuf *in = std::cin.rdbuf(both.rdbuf()), *out = std::cout.rdbuf(both.rdbuf());
  Vector<float> v;
  for (int32 i = 0; i < 2; ++i) kaldi::ReadKaldiObject("-", &v);
  std::cout << "last";
  kaldi::WriteKaldiObject(v, "-", false);
  std::cin.rdbuf(in);
  std::cout.rdbuf(out);
  EXPECT_EQ(both.str(), "[ 1 ]\n[ 2 ]\nlast [ 2 ]\n");
}

}  // namespace
}  // namespace doppio::test
